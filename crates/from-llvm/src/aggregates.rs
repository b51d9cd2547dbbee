//! Members of vectors and aggregates, and `select`. With constant indices they only move parts.

use wavelift_base::Result;
use wavelift_kir::{Predicate, Value, Values};
use wavelift_llvm::{self as llvm, Local, Op};

use crate::Importer;
use crate::arithmetic::Integers;
use crate::values::{MOST_COPIED, Rope, Slot};

impl Importer<'_> {
    pub(crate) fn extract_value(&mut self) -> Result<Slot> {
        let (whole, start) = (self.whole()?, self.member_start(1)?);
        let len = self.layout(self.inst.ty)?.len as usize;
        self.part_of(whole, start, len)
    }

    /// The first operand, as it is held.
    #[inline(always)]
    fn whole(&mut self) -> Result<Rope> {
        match self.rope(self.operands[0]) {
            Some(rope) => Ok(rope),
            None => self.slot(self.operands[0]).map(Rope::Whole),
        }
    }

    /// Some parts of the first operand, which is `whole`.
    #[inline(always)]
    fn part_of(&mut self, whole: Rope, start: usize, len: usize) -> Result<Slot> {
        Ok(match whole {
            Rope::Whole(slot) => slot.slice(start, len),
            _ if len > MOST_COPIED => self.slot(self.operands[0])?.slice(start, len),
            _ => self.ropes.gather(whole, start, len, &mut self.parts),
        })
    }

    /// Makes a rope of the insert `local`, whose value is large, unless it is better off without.
    pub(crate) fn insert_into_rope(&mut self, local: Local) -> Result<bool> {
        if self.is_spare(self.operands[0]) && self.rope(self.operands[0]).is_none() {
            return Ok(false);
        }
        let start = match self.inst.op {
            Op::InsertValue => Some(self.member_start(2)?),
            _ => self.element_start()?,
        };
        let Some(start) = start else { return Ok(false) };
        let (old, member) = (self.whole()?, self.slot(self.operands[1])?);
        let new = self.ropes.with(old, start, member);
        self.ropes.of_locals.insert(local, new);
        Ok(true)
    }

    pub(crate) fn insert_value(&mut self) -> Result<Slot> {
        let start = self.member_start(2)?;
        self.with_member(start)
    }

    /// The number of parts before the member that the operands from `first_index` on name.
    fn member_start(&mut self, first_index: usize) -> Result<usize> {
        let (mut ty, mut start) = (self.type_of(self.operands[0]), 0);
        for &index in &self.operands[first_index..] {
            let (member, before) =
                self.member(ty, self.module.as_int(index).unwrap_or(0) as u64)?;
            (ty, start) = (member, start + before);
        }
        Ok(start)
    }

    /// The number of parts before the element that an `insertelement` names, if that is known.
    #[inline(always)]
    fn element_start(&mut self) -> Result<Option<usize>> {
        let (count, width) = (self.length(self.inst.ty), self.slot(self.operands[1])?.len());
        Ok(self.known_index(self.operands[2], count)?.map(|index| index * width))
    }

    /// Whether `value` is an insert that only this instruction uses. Nothing else has seen its parts.
    #[inline(always)]
    fn is_spare(&self, value: llvm::Value) -> bool {
        value.as_local().is_some_and(|local| {
            matches!(self.body[local].op, Op::InsertValue | Op::InsertElement)
                && self.def_use.has_one_use(local)
        })
    }

    /// The first operand with the second in it. A chain of inserts shares one slot.
    fn with_member(&mut self, start: usize) -> Result<Slot> {
        let (old, member) = (self.slot(self.operands[0])?, self.slot(self.operands[1])?);
        let new = if self.is_spare(self.operands[0]) { old } else { self.copy_of(old) };
        let (from, to) = (member.range(), new.range().start + start);
        match member.len() {
            1 => self.parts[to] = self.parts[from.start],
            _ => self.parts.copy_within(from, to),
        }
        Ok(new)
    }

    #[inline(always)]
    pub(crate) fn extract_element(&mut self) -> Result<Slot> {
        let (whole, count) = (self.whole()?, self.length(self.type_of(self.operands[0])));
        let width = self.layout(self.inst.ty)?.len as usize;
        match self.known_index(self.operands[1], count)? {
            Some(index) => self.part_of(whole, index * width, width),
            None => self.extract_any_element(count, width),
        }
    }

    fn extract_any_element(&mut self, count: usize, width: usize) -> Result<Slot> {
        let vector = self.slot(self.operands[0])?;
        let mut chosen = Values::from_slice(&self.parts[vector.slice(0, width).range()]);
        for index in 1..count {
            let is_this = self.is_index(self.operands[1], index)?;
            for (part, &own) in chosen.iter_mut().zip(&self.parts[vector.range()][index * width..])
            {
                *part = self.b.select(is_this, own, *part);
            }
        }
        Ok(self.new_slot(&chosen))
    }

    #[inline(always)]
    pub(crate) fn insert_element(&mut self) -> Result<Slot> {
        match self.element_start()? {
            Some(start) => self.with_member(start),
            None => self.insert_any_element(),
        }
    }

    fn insert_any_element(&mut self) -> Result<Slot> {
        let element = self.parts_of(self.operands[1])?;
        let mut parts = self.parts_of(self.operands[0])?;
        for (index, own) in parts.chunks_mut(element.len()).enumerate() {
            let is_this = self.is_index(self.operands[2], index)?;
            for (part, &new) in own.iter_mut().zip(&element) {
                *part = self.b.select(is_this, new, *part);
            }
        }
        Ok(self.new_slot(&parts))
    }

    /// An index that is a constant. One outside the vector gives poison, so any element will do.
    #[inline(always)]
    fn known_index(&mut self, index: llvm::Value, count: usize) -> Result<Option<usize>> {
        let bits = match self.module.as_int(index) {
            Some(bits) => Some(bits as u64),
            None => self.value(index).map(|value| self.b.constant(value))?,
        };
        Ok(bits.map(|bits| bits.min(count as u64 - 1) as usize))
    }

    fn is_index(&mut self, index: llvm::Value, wanted: usize) -> Result<Value> {
        let index = self.int(index)?;
        let word = Integers(&mut self.b).word(index);
        Ok(self.b.compare_int(Predicate::EQ, word, wanted as i64))
    }

    pub(crate) fn shuffle_vector(&mut self) -> Result<Slot> {
        let sources = [self.slot(self.operands[0])?, self.slot(self.operands[1])?];
        let count = self.length(self.type_of(self.operands[0]));
        let (width, mut parts) = (sources[0].range().len() / count, Values::new());
        for place in 0..self.length(self.inst.ty) {
            // An undefined element stays where it is, which keeps packed neighbours together.
            let index = match self.module.element(self.operands[2], place) {
                Some(llvm::Element::Int(index)) => index as usize % (2 * count),
                _ => place % count,
            };
            let element = sources[index / count].slice(index % count * width, width);
            parts.extend_from_slice(&self.parts[element.range()]);
        }
        Ok(self.new_slot(&parts))
    }

    pub(crate) fn select(&mut self) -> Result<Slot> {
        let [condition, first, second] = [0, 1, 2].map(|i| self.operands[i]);
        if self.length(self.type_of(condition)) > 1 {
            return self.map([condition, first, second], |this, [condition, x, y]| -> Values {
                let pairs = x.parts().iter().zip(y.parts());
                pairs.map(|(&x, &y)| this.b.select(condition.value(), x, y)).collect()
            });
        }
        let condition = self.value(condition)?;
        match self.b.constant(condition) {
            Some(0) => self.slot(second),
            Some(_) => self.slot(first),
            None => self.map_packed([first, second], |this, [x, y]| this.b.select(condition, x, y)),
        }
    }
}
