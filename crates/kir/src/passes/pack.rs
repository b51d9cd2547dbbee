//! Carries 8- and 16-bit integers out of an `if` or round a loop as the dword that they came from.
//!
//! An importer splits a vector into its elements, and the builder joins the fields of one word to that
//! word again, so straight code unpacks only what it computes on. This pass does the same across
//! control flow. Neighbouring results share a dword if what they merge needs no packing.

use smallvec::SmallVec;

use super::walk::Walk;
use crate::analysis::Uses;
use crate::build::Values;
use crate::ir::{Kernel, Op, Type, Value};

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    let is_narrow = |value| matches!(kernel.ty(value), Type::I8 | Type::I16);
    let mut owners = kernel.regions.iter().skip(1).flat_map(|it| [it.open, it.close]);
    owners.find(|&owner| kernel.results(owner).any(is_narrow))?;
    let uses = Uses::of(kernel);
    let mut words = Words { kernel, is_first_field: vec![false; kernel.value_count()] };
    for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
        if let Op::Continue(region) = kernel.op(value) {
            words.choose(&uses, kernel.markers(region).open);
        }
        if let Op::EndIf(_) | Op::Continue(_) = kernel.op(value) {
            words.choose(&uses, value);
        }
    }
    words.is_first_field.contains(&true).then_some(())?;
    let mut first_arms: Vec<Values> = Vec::new();
    // Each word is passed on beside its fields, which nothing uses any more.
    Walk::new(kernel, uses, kernel.signature.clone()).run(|walk, value| match kernel.op(value) {
        Op::EndIf(region) if walk.keeps_if() => {
            let (first, second) =
                (first_arms.pop().unwrap_or_default(), words.packed(walk, value, 1));
            let merged = walk.close_if(region, [&first, &second]);
            words.unpack(walk, value, &merged);
        }
        Op::Else(region) if walk.keeps_if() => {
            first_arms.push(words.packed(walk, kernel.markers(region).close, 0));
            walk.copy(value);
        }
        Op::Loop(region) => {
            let first = words.packed(walk, value, 0);
            let carried = walk.open_loop(region, &first);
            words.unpack(walk, value, &carried);
        }
        Op::ExitIf(region) => {
            let finals = words.packed(walk, kernel.markers(region).close, 0);
            walk.exit_loop(region, &finals);
        }
        Op::Continue(region) => {
            let next = words.packed(walk, kernel.markers(region).open, 1);
            let finals = walk.close_loop(region, &next);
            words.unpack(walk, value, &finals);
        }
        _ => walk.copy(value),
    })
}

/// Which results of markers are carried as words.
struct Words<'a> {
    kernel: &'a Kernel,
    is_first_field: Vec<bool>,
}

type Fields = SmallVec<[Value; 4]>;

impl Words<'_> {
    fn choose(&mut self, uses: &Uses, owner: Value) {
        let (kernel, count) = (self.kernel, self.kernel.results(owner).len());
        let mut next = 0;
        while next < count {
            let (first, ty) = (owner.result(next), kernel.ty(owner.result(next)));
            let is_field = |&field: &Value| uses.is_live(field) && kernel.ty(field) == ty;
            let is_word = matches!(ty, Type::I8 | Type::I16)
                && next + self.fields(first).len() <= count
                && self.fields(first).iter().all(is_field)
                && self.is_worth_a_word(first);
            self.is_first_field[first.index()] = is_word;
            next += if is_word { self.fields(first).len() } else { 1 };
        }
    }

    /// Whether some of the values that merge here are a word, and no others need packing each time.
    fn is_worth_a_word(&self, first: Value) -> bool {
        let kernel = self.kernel;
        let is_carried = |value| {
            matches!(kernel.op(value), Op::Result)
                && matches!(kernel.op(kernel.owner(value).0), Op::Loop(_))
        };
        let is_word = |inputs: &Fields| {
            let is_packed = self.is_first_field[inputs[0].index()] || is_carried(inputs[0]);
            is_packed && *inputs == self.fields(inputs[0]) || kernel.is_whole_word(inputs)
        };
        let is_constant = |inputs: &Fields| inputs.iter().all(|&it| kernel.constant(it).is_some());
        // What a loop starts with is packed only once.
        let sides = usize::from(is_carried(first))..2;
        let mut merged = sides.filter_map(|side| self.merged(first, side));
        merged.clone().any(|it| is_word(&it)) && merged.all(|it| is_word(&it) || is_constant(&it))
    }

    /// The results that would share a word with `first`.
    fn fields(&self, first: Value) -> Fields {
        (0..4 / self.kernel.ty(first).bytes()).map(|i| Value(first.0 + i)).collect()
    }

    /// What they merge from one side.
    fn merged(&self, first: Value, side: usize) -> Option<Fields> {
        let (owner, i) = self.kernel.owner(first);
        (i..i + self.fields(first).len())
            .map(|i| self.kernel.merged_values(owner, i)[side])
            .collect()
    }

    fn firsts(&self, owner: Value) -> impl Iterator<Item = Value> {
        self.kernel.results(owner).filter(|result| self.is_first_field[result.index()])
    }

    /// The new words that one side gives to the results of `owner`.
    fn packed(&self, walk: &mut Walk, owner: Value, side: usize) -> Values {
        let word = |fields: Fields| {
            let fields: Fields = fields.into_iter().map(|field| walk.rebuilt(field)).collect();
            walk.word_of(&fields)
        };
        self.firsts(owner).filter_map(|first| self.merged(first, side)).map(word).collect()
    }

    fn unpack(&self, walk: &mut Walk, owner: Value, words: &[Value]) {
        for (first, &word) in self.firsts(owner).zip(words) {
            for (i, result) in self.fields(first).into_iter().enumerate() {
                let field = walk.field(word, self.kernel.ty(result), i);
                walk.bind(result, field);
            }
        }
    }
}
