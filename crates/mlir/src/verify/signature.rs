//! Holds an operation to its row of the table: its counts, its types and its attributes.

use crate::ops::{
    Arity, AttrClass, AttrRule, Class, Counts, DESCRIPTOR_SPACE, Definition, Group, Structure, Ty,
    fail, flag_words, implied_size, require,
};
use crate::{Attr, AttrKind, Ir, NamedAttr, Op, Result, Type, TypeKind, Value, key};

pub(crate) fn check(ir: &Ir, op: Op) -> Result<()> {
    let (row, operand_values, result_values) = (ir.kind(op).row(), ir.operands(op), ir.results(op));
    let definition = row.definition;
    check_structure(ir, op, definition.structure)?;
    let sizes = (row.operands == Counts::BySegments).then(|| {
        match ir.attr(op, key::OPERAND_SEGMENT_SIZES).map(|sizes| ir.attr_kind(sizes)) {
            Some(&AttrKind::DenseArray(sizes, Type::I32)) => ir.ints(sizes),
            _ => &[],
        }
    });
    let operands = Side { groups: definition.operands, sizes, total: operand_values.len() };
    let results = Side { groups: definition.results, sizes: None, total: result_values.len() };
    operands.check_count(ir, op, "operand", row.operands)?;
    results.check_count(ir, op, "result", row.results)?;

    // A slot takes the type of its first value. Types that follow from a slot are checked afterwards.
    let mut types = Types { ir, op, definition, slots: [None; 4], has_derived: false };
    types.check_side::<false>(operands, "operand", |at| operand_values[at])?;
    types.check_side::<false>(results, "result", |at| result_values.at(at))?;
    if types.has_derived {
        types.check_side::<true>(operands, "operand", |at| operand_values[at])?;
        types.check_side::<true>(results, "result", |at| result_values.at(at))?;
    }
    if matches!(row.dialect, "llvm" | "rocdl") {
        check_llvm_types(ir, op)?;
    }
    let attrs = ir.attrs(op);
    for rule in definition.attrs {
        if !(attrs.is_empty() && rule.is_optional()) {
            check_attr(ir, op, attrs, rule)?;
        }
    }
    Ok(())
}

fn check_llvm_types(ir: &Ir, op: Op) -> Result<()> {
    let mut types = ir.operand_types(op).chain(ir.result_types(op));
    let Some(foreign) = types.find(|&ty| !ir.is_llvm_value(ty)) else { return Ok(()) };
    let cause = format!("cannot work on `{}`, which LLVM does not have", ir.show_type(foreign));
    fail(ir, op, &cause, "use signless integers, floats, pointers, 1-D vectors, structs or arrays")
}

fn check_structure(ir: &Ir, op: Op, structure: Structure) -> Result<()> {
    let regions = match structure {
        Structure::Plain | Structure::Exit | Structure::Branch => 0,
        Structure::Function | Structure::Module => 1,
        Structure::Regions(count) => count,
        Structure::Cases | Structure::ExitWithRegions | Structure::Unknown => ir.regions(op).len(),
    };
    if ir.regions(op).len() != regions {
        return fail(ir, op, "has the wrong number of regions", &format!("give it {regions}"));
    }
    let fits = structure == Structure::Branch || ir.successors(op).is_empty();
    require(ir, op, fits, "has successors, but is not a branch", "remove them")
}

/// The operands or the results.
#[derive(Clone, Copy)]
struct Side<'a> {
    groups: &'static [Group],
    sizes: Option<&'a [i64]>,
    total: usize,
}

impl Side<'_> {
    fn size(&self, group: usize) -> usize {
        self.sizes.map_or_else(
            || implied_size(self.groups, group, self.total),
            |sizes| sizes[group] as usize,
        )
    }

    #[inline(always)]
    fn check_count(self, ir: &Ir, op: Op, what: &str, counts: Counts) -> Result<()> {
        match counts {
            Counts::Between(least, most) if (least..=most).contains(&(self.total as u32)) => Ok(()),
            _ => self.check_sizes(ir, op, what),
        }
    }

    fn check_sizes(self, ir: &Ir, op: Op, what: &str) -> Result<()> {
        if self.sizes.is_some_and(|sizes| sizes.len() != self.groups.len()) {
            let remedy = format!("give it an `array<i32: ...>` of {} sizes", self.groups.len());
            return fail(ir, op, "lacks a proper `operandSegmentSizes`", &remedy);
        }
        let sum = self.groups.iter().enumerate().try_fold(0, |sum, (position, group)| {
            let size = self.size(position);
            let fits = match group.arity {
                Arity::One => size == 1,
                Arity::Optional => size <= 1,
                Arity::Many => size <= self.total,
            };
            fits.then(|| sum + size)
        });
        if sum == Some(self.total) {
            return Ok(());
        }
        let least = self.groups.iter().filter(|group| group.arity == Arity::One).count();
        let remedy = match self.sizes {
            Some(_) => "make them agree with `operandSegmentSizes`".into(),
            None if least == self.groups.len() => format!("give it {least}"),
            None => format!("give it the {least} that it needs, and no more than it takes"),
        };
        fail(ir, op, &format!("cannot have {} {what}(s)", self.total), &remedy)
    }
}

struct Types<'a> {
    ir: &'a Ir,
    op: Op,
    definition: &'static Definition,
    slots: [Option<Type>; 4],
    has_derived: bool,
}

impl Types<'_> {
    /// Checks the operands or the results: in a second round, only the types that are `DERIVED`.
    #[inline(always)]
    fn check_side<const DERIVED: bool>(
        &mut self,
        side: Side,
        what: &str,
        value_at: impl Fn(usize) -> Value,
    ) -> Result<()> {
        let mut start = 0;
        for (position, group) in side.groups.iter().enumerate() {
            let end = start + if group.arity == Arity::One { 1 } else { side.size(position) };
            if !DERIVED || matches!(group.ty, Ty::ElementOf(_) | Ty::BoolLike(_)) {
                for at in start..end {
                    self.check(what, at, self.ir.type_of(value_at(at)), group.ty, DERIVED)?;
                }
            }
            start = end;
        }
        Ok(())
    }

    #[inline(always)]
    fn check(
        &mut self,
        what: &str,
        at: usize,
        actual: Type,
        rule: Ty,
        derived: bool,
    ) -> Result<()> {
        let ir = self.ir;
        let wanted = match rule {
            Ty::Any => actual,
            Ty::Is(ty) => ty,
            Ty::Opaque(text) => match *ir.type_kind(actual) {
                TypeKind::Opaque(own) if ir.text(own) == text => actual,
                _ => return self.refuse(what, at, actual, &format!("`{text}`")),
            },
            Ty::Of(slot) => match self.slots[slot as usize] {
                Some(ty) => ty,
                None => {
                    let class = self.definition.classes[slot as usize];
                    if !class.holds(ir, actual) {
                        return self.refuse(what, at, actual, class.describe());
                    }
                    *self.slots[slot as usize].insert(actual)
                }
            },
            Ty::ElementOf(_) | Ty::BoolLike(_) if !derived => {
                self.has_derived = true;
                actual
            }
            Ty::ElementOf(slot) => self.slots[slot as usize].map_or(actual, |ty| ir.element(ty)),
            Ty::BoolLike(slot) => {
                let like = self.slots[slot as usize].unwrap_or(actual);
                let fits = scalar_of(ir, actual) == Type::I1
                    && ir.shape(actual) == ir.shape(like)
                    && ir.is_vector(actual) == ir.is_vector(like);
                if !fits {
                    return self.refuse(what, at, actual, "`i1`, in the shape of the operands");
                }
                actual
            }
        };
        if actual == wanted { Ok(()) } else { self.refuse_for(what, at, actual, wanted) }
    }

    #[cold]
    fn refuse_for(&self, what: &str, at: usize, actual: Type, wanted: Type) -> Result<()> {
        self.refuse(what, at, actual, &format!("`{}`", self.ir.show_type(wanted)))
    }

    #[cold]
    fn refuse(&self, what: &str, at: usize, actual: Type, wanted: &str) -> Result<()> {
        let cause = format!("needs {wanted} as {what} {at}, not `{}`", self.ir.show_type(actual));
        fail(
            self.ir,
            self.op,
            &cause,
            "convert the value, or use the operation that is meant for its type",
        )
    }
}

/// The element of a vector or a tensor, or the type itself.
fn scalar_of(ir: &Ir, ty: Type) -> Type {
    match *ir.type_kind(ty) {
        TypeKind::Vector(_, element) | TypeKind::Tensor(_, element) => element,
        _ => ty,
    }
}

impl Class {
    fn holds(self, ir: &Ir, ty: Type) -> bool {
        let scalar = scalar_of(ir, ty);
        let is_int_or_index = || scalar == Type::INDEX || ir.is_int(scalar);
        match self {
            Class::Anything => true,
            Class::IntLike => ir.is_int(scalar),
            Class::IntOrIndexLike => is_int_or_index(),
            Class::IntOrIndex => scalar == ty && is_int_or_index(),
            Class::FloatLike => ir.is_float(scalar),
            Class::IntOrFloatLike => ir.is_int(scalar) || ir.is_float(scalar),
            Class::IntOrFloat => ir.is_int(ty) || ir.is_float(ty),
            Class::IntOrFloatRow => {
                Class::IntOrFloatLike.holds(ir, ty)
                    && ir.shape(ty).len() == usize::from(ty != scalar)
                    && (ty == scalar || ir.is_vector(ty))
            }
            Class::IntScalar => ir.is_int(ty),
            Class::FloatScalar => ir.is_float(ty),
            Class::Vector => ir.is_vector(ty),
            Class::RankedVector => ir.is_vector(ty) && !ir.shape(ty).is_empty(),
            Class::FloatVector => ir.is_vector(ty) && ir.is_float(scalar),
            Class::IndexVector => ir.is_vector(ty) && is_int_or_index(),
            Class::Mask => ir.is_vector(ty) && scalar == Type::I1,
            Class::Pointer => ir.pointer_space(ty).is_some(),
            Class::PointerLike => ir.pointer_space(scalar).is_some(),
            Class::IntOrPointerLike => ir.is_int(scalar) || ir.pointer_space(scalar).is_some(),
            Class::BufferDescriptor => ir.pointer_space(ty) == Some(DESCRIPTOR_SPACE),
            Class::MemRef => ir.memref(ty).is_some(),
            Class::RankedOrNot => {
                matches!(ir.type_kind(ty), TypeKind::MemRef(_) | TypeKind::UnrankedMemRef(..))
            }
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Class::Anything => "a value",
            Class::IntLike => "an integer or a vector of them",
            Class::IntOrIndexLike => "an integer, an index or a vector of them",
            Class::IntOrIndex => "an integer or an index",
            Class::FloatLike => "a float or a vector of them",
            Class::IntOrFloatLike => "an integer, a float or a vector of them",
            Class::IntOrFloat => "an integer or a float",
            Class::IntOrFloatRow => "an integer, a float or a 1-D vector of them",
            Class::IntScalar => "an integer",
            Class::FloatScalar => "a float",
            Class::Vector => "a vector of fixed size",
            Class::RankedVector => "a vector with at least one dimension",
            Class::FloatVector => "a vector of floats",
            Class::IndexVector => "a vector of integers or indices",
            Class::Mask => "a vector of `i1`",
            Class::Pointer => "an `!llvm.ptr`",
            Class::PointerLike => "an `!llvm.ptr` or a vector of them",
            Class::IntOrPointerLike => "an integer, a pointer or a vector of them",
            Class::BufferDescriptor => "an `!llvm.ptr<8>`",
            Class::MemRef => "a ranked memref",
            Class::RankedOrNot => "a memref",
        }
    }
}

#[inline(always)]
fn check_attr(ir: &Ir, op: Op, attrs: &[NamedAttr], rule: &AttrRule) -> Result<()> {
    let name = rule.name();
    let fits = match (attrs.iter().find(|entry| entry.name == name), rule) {
        (None, _) => rule.is_optional(),
        (
            Some(entry),
            AttrRule::Needs(_, class) | AttrRule::May(_, class) | AttrRule::Defaults(_, class, _),
        ) => class.holds(ir, entry.value),
        (Some(entry), AttrRule::NeedsWord(keywords) | AttrRule::MayWord(keywords)) => {
            keywords.position(ir, entry.value).is_some()
        }
    };
    if fits { Ok(()) } else { refuse_attr(ir, op, rule) }
}

#[cold]
fn refuse_attr(ir: &Ir, op: Op, rule: &AttrRule) -> Result<()> {
    let wanted = match *rule {
        AttrRule::Needs(_, class) | AttrRule::May(_, class) | AttrRule::Defaults(_, class, _) => {
            class.describe(ir)
        }
        AttrRule::NeedsWord(keywords) | AttrRule::MayWord(keywords) => {
            format!("what stands for one of {}", keywords.words.join(", "))
        }
    };
    let problem = if ir.has_attr(op, rule.name()) { "has a wrong" } else { "lacks the" };
    let cause = format!("{problem} attribute `{}`", ir.text(rule.name()));
    fail(ir, op, &cause, &format!("set it to {wanted}"))
}

impl AttrClass {
    fn holds(&self, ir: &Ir, attr: Attr) -> bool {
        let all =
            |items: &[Attr], class: AttrClass| items.iter().all(|&item| class.holds(ir, item));
        match (*self, ir.attr_kind(attr)) {
            (AttrClass::Typed, _) => ir.attr_type(attr).is_some(),
            (AttrClass::IntOf(wanted), &AttrKind::Int(_, ty))
            | (AttrClass::Ints(wanted), &AttrKind::DenseArray(_, ty)) => ty == wanted,
            (AttrClass::Positive(wanted), &AttrKind::Int(value, ty)) => ty == wanted && value > 0,
            (AttrClass::PowerOfTwo(wanted), &AttrKind::Int(value, ty)) => {
                ty == wanted && value > 0 && value.count_ones() == 1
            }
            (AttrClass::OneOf(values), AttrKind::Int(value, Type::I32)) => values.contains(value),
            (AttrClass::IntList(ty), AttrKind::Array(items)) => all(items, AttrClass::IntOf(ty)),
            (AttrClass::IntLists, AttrKind::Array(items)) => {
                all(items, AttrClass::IntList(Type::I64))
            }
            (AttrClass::Dictionaries, AttrKind::Array(items)) => {
                items.iter().all(|&item| matches!(ir.attr_kind(item), AttrKind::Dictionary(_)))
            }
            (AttrClass::FlagSet(name, words), _) => {
                ir.dialect_body(attr, name).is_some_and(|body| {
                    body == "none" || flag_words(body).all(|word| words.contains(&word))
                })
            }
            (AttrClass::FlagBits(count), &AttrKind::Int(bits, Type::I32)) => bits >> count == 0,
            (AttrClass::AnyAttr, _)
            | (AttrClass::FlagBits(_), AttrKind::Dialect { .. })
            | (AttrClass::Unit, AttrKind::Unit)
            | (AttrClass::Bool, AttrKind::Int(_, Type::I1))
            | (AttrClass::Int, AttrKind::Int(..))
            | (AttrClass::Text, AttrKind::String(_))
            | (AttrClass::Symbol, AttrKind::SymbolRef(_))
            | (AttrClass::TypeAttr, AttrKind::Type(_))
            | (AttrClass::Map, AttrKind::AffineMap(_)) => true,
            _ => false,
        }
    }

    fn describe(self, ir: &Ir) -> String {
        let typed = |what: &str, ty| format!("{what} of the type `{}`", ir.show_type(ty));
        let text = match self {
            AttrClass::AnyAttr => "a value",
            AttrClass::Typed => "a number or `dense<...>`",
            AttrClass::Unit => "`unit`",
            AttrClass::Bool => "`true` or `false`",
            AttrClass::Int => "an integer",
            AttrClass::IntOf(ty) => return typed("an integer", ty),
            AttrClass::Positive(ty) => return typed("a positive integer", ty),
            AttrClass::PowerOfTwo(ty) => return typed("a power of two", ty),
            AttrClass::OneOf(values) => return typed(&format!("one of {values:?}"), Type::I32),
            AttrClass::Ints(ty) => return format!("an `array<{}: ...>`", ir.show_type(ty)),
            AttrClass::IntList(ty) => return typed("a list with entries", ty),
            AttrClass::IntLists => "a list of lists of integers",
            AttrClass::Dictionaries => "a list of dictionaries",
            AttrClass::Text => "a string",
            AttrClass::Symbol => "a symbol such as `@name`",
            AttrClass::TypeAttr => "a type",
            AttrClass::Map => "an `affine_map<...>`",
            AttrClass::FlagBits(count) => {
                return typed(&format!("a set of {count} bits"), Type::I32);
            }
            AttrClass::FlagSet(_, words) => return format!("some of {}", words.join(", ")),
        };
        text.into()
    }
}
