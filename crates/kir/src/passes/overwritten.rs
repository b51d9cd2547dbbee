//! Drops a store that a later one in the same run of code replaces, before anything may have read it.

use crate::analysis::Classes;
use crate::build::Builder;
use crate::ir::{Op, Value};

/// How many stores are kept in mind, which keeps the time linear.
const REMEMBERED: usize = 16;

/// The latest plain stores that nothing has read, with what each writes.
#[derive(Default)]
pub(super) struct UnreadStores(Vec<(Value, Classes)>);

impl UnreadStores {
    /// Takes in an instruction that is not a plain access.
    pub fn pass(&mut self, op: Op) {
        if !op.is_pure() {
            self.0.clear();
        }
    }

    /// Takes in the plain access that `b` has just made.
    pub fn access(&mut self, b: &mut Builder, new: Value) {
        match b.op(new) {
            Op::Load(access) => {
                let read = Classes::read_by(b, access);
                self.0.retain(|(_, written)| !written.overlaps(read));
            }
            op @ Op::Store(_) => {
                let is_alike = |&(old, _): &(Value, Classes)| {
                    (b.op(old), b.moved(old), &b.args(old)[..2])
                        == (op, b.moved(new), &b.args(new)[..2])
                };
                if let Some(at) = self.0.iter().position(is_alike) {
                    b.retract(self.0.remove(at).0);
                } else if self.0.len() == REMEMBERED {
                    self.0.remove(0);
                }
                self.0.push((new, Classes::written_by(b, op)));
            }
            op => self.pass(op),
        }
    }
}
