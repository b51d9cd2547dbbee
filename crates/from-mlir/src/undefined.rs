//! Refuses undefined behaviour that every thread is certain to meet.

use wavelift_base::Result;
use wavelift_kir::Value;
use wavelift_mlir::{self as mlir, OpKind};

use crate::Importer;

impl Importer<'_> {
    /// A buffer checks its own bounds, and a size of 0 stands for memory that the launch adds.
    pub(crate) fn check_indices(&self, memref: mlir::Value, indices: &[Value]) -> Result<()> {
        let ty = self.ir.type_of(memref);
        let is_outside = |&(&index, &size): &(&Value, &i64)| {
            size > 0 && self.b.range(index).unsigned().0 >= size as u64
        };
        let outside = indices.iter().zip(self.ir.shape(ty)).find(is_outside);
        match outside {
            Some((_, size)) if self.open_regions == 0 && self.memref(memref).limit.is_none() => {
                let cause = format!("is always outside its `{}`", self.ir.show_type(ty));
                self.refuse(&cause, &format!("keep the index below {size}, or correct the type"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn check_divisor(&self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let divides = matches!(
            kind,
            ArithDivsi
                | ArithDivui
                | ArithRemsi
                | ArithRemui
                | ArithCeildivsi
                | ArithCeildivui
                | ArithFloordivsi
                | IndexDivs
                | IndexDivu
                | IndexRems
                | IndexRemu
                | IndexCeildivs
                | IndexCeildivu
                | IndexFloordivs
                | LlvmSdiv
                | LlvmUdiv
                | LlvmSrem
                | LlvmUrem
        );
        let is_zero = |&part: &Value| self.b.constant(part) == Some(0);
        if divides
            && self.open_regions == 0
            && self.parts(self.slot(self.operand(1))).iter().all(is_zero)
        {
            return self.refuse("always divides by zero", "correct its divisor");
        }
        Ok(())
    }
}
