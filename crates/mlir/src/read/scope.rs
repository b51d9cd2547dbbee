//! Which value or block a name stands for. Both may be used before they are defined.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{Block, Diagnostic, Ir, Result, Span, Type, TypeKind, Value, Values, key};

/// Few functions have more, so their table seldom grows.
const USUAL_NAMES: usize = 800;

/// A mention of a value: `%name` or `%name#index`.
#[derive(Clone, Copy)]
pub(crate) struct Use<'s> {
    pub name: &'s str,
    pub index: u32,
    pub span: Span,
    /// The type that the operation's syntax gives it.
    pub ty: Option<Type>,
}

/// Stands for the name of a value, and is cheaper to hash and to compare. A short name is its own
/// bytes. A long one is a number, shifted past the byte that a short one never has as 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key(u64);

/// The names within one operation that is isolated from above, such as a function.
#[derive(Default)]
struct Namespace<'s> {
    values: FxHashMap<Key, Values>,
    /// Stand-ins for values that were used and are not defined yet, by name and index.
    forward: FxHashMap<&'s str, FxHashMap<u32, (Value, Span)>>,
}

struct Label {
    block: Block,
    /// Where it was first used, while it is not defined.
    undefined: Option<Span>,
}

struct RegionScope<'s> {
    isolated: bool,
    /// The length of `Scopes::defined` on entry.
    outer_names: usize,
    labels: FxHashMap<&'s str, Label>,
}

#[derive(Default)]
pub(super) struct Scopes<'s> {
    names: Namespace<'s>,
    outer: Vec<Namespace<'s>>,
    spare: Vec<Namespace<'s>>,
    regions: Vec<RegionScope<'s>>,
    defined: Vec<Key>,
    long_names: FxHashMap<&'s str, Key>,
    /// The definition of each stand-in.
    resolved: FxHashMap<Value, Value>,
}

impl<'s> Scopes<'s> {
    #[inline(always)]
    fn key(&mut self, name: &'s str) -> Key {
        // The first and the last bytes may overlap.
        let bytes = &name.as_bytes()[1..];
        if let (Some(&first), Some(&last), ..=8) =
            (bytes.first_chunk(), bytes.last_chunk(), bytes.len())
        {
            let [first, last] = [first, last].map(|it| u64::from(u32::from_le_bytes(it)));
            return Key(first | last << (8 * (bytes.len() - 4)));
        }
        match *bytes {
            [a] => Key(a.into()),
            [a, b] => Key(u16::from_le_bytes([a, b]).into()),
            [a, b, c] => Key(u32::from_le_bytes([a, b, c, 0]).into()),
            _ => self.long_key(name),
        }
    }

    #[inline(never)]
    fn long_key(&mut self, name: &'s str) -> Key {
        let next = Key((self.long_names.len() as u64) << 8);
        *self.long_names.entry(name).or_insert(next)
    }

    pub fn enter(&mut self, isolated: bool) {
        if isolated {
            let fresh = self.spare.pop().unwrap_or_default();
            self.outer.push(std::mem::replace(&mut self.names, fresh));
            self.names.values.reserve(USUAL_NAMES);
        }
        let outer_names = self.defined.len();
        self.regions.push(RegionScope { isolated, outer_names, labels: FxHashMap::default() });
    }

    /// Forgets the region's names, and then reports any that it used and never defined.
    pub fn leave(&mut self) -> Result<()> {
        let region = self.regions.pop().expect("each `leave` follows an `enter`");
        let mut undefined = None;
        if region.isolated {
            let forward = self.names.forward.drain();
            let uses = forward
                .flat_map(|(name, uses)| uses.into_values().map(move |(_, span)| (name, span)));
            undefined = uses.min_by_key(|(_, span)| span.start);
            // Clearing costs the table's capacity, so one that a huge function has grown is not kept.
            if self.names.values.capacity() > 64 * (self.names.values.len() + 16) {
                self.names.values = FxHashMap::default();
            }
            self.names.values.clear();
            self.defined.truncate(region.outer_names);
            let outer = self.outer.pop().unwrap_or_default();
            self.spare.push(std::mem::replace(&mut self.names, outer));
        }
        for key in self.defined.drain(region.outer_names..) {
            self.names.values.remove(&key);
        }
        let labels =
            region.labels.iter().filter_map(|(&name, label)| Some((name, label.undefined?)));
        if let Some((name, span)) = labels.min_by_key(|(_, span)| span.start) {
            let cause = format!("there is no block `{name}` in this region");
            return Err(Diagnostic::new(span, cause, "define it, or correct the name"));
        }
        undefined.map_or(Ok(()), |(name, span)| {
            let remedy = "define it earlier, in this region or one around it in the same function";
            Err(Diagnostic::new(span, format!("`{name}` is not defined here"), remedy))
        })
    }

    pub fn define(&mut self, ir: &Ir, name: &'s str, span: Span, values: Values) -> Result<()> {
        let key = self.key(name);
        if self.names.values.insert(key, values).is_some() {
            return Err(Diagnostic::new(span, format!("`{name}` is defined twice"), "rename one"));
        }
        self.defined.push(key);
        if self.names.forward.is_empty() { Ok(()) } else { self.resolve_earlier(ir, name, values) }
    }

    #[cold]
    fn resolve_earlier(&mut self, ir: &Ir, name: &'s str, values: Values) -> Result<()> {
        for (index, (stand_in, span)) in self.names.forward.remove(name).unwrap_or_default() {
            let earlier = Use { name, index, span, ty: Some(ir.type_of(stand_in)) };
            self.resolved.insert(stand_in, pick(ir, values, &earlier)?);
        }
        Ok(())
    }

    #[inline]
    pub fn resolve(&mut self, ir: &mut Ir, mention: &Use<'s>) -> Result<Value> {
        let key = self.key(mention.name);
        match self.names.values.get(&key) {
            Some(&values) => match values.get(mention.index as usize) {
                Some(value) if mention.ty == Some(ir.type_of(value)) => Ok(value),
                _ => pick_untyped(ir, values, mention),
            },
            None => self.stand_in(ir, mention),
        }
    }

    #[cold]
    fn stand_in(&mut self, ir: &mut Ir, mention: &Use<'s>) -> Result<Value> {
        let Some(ty) = mention.ty else { return Err(untyped(mention)) };
        let uses = self.names.forward.entry(mention.name).or_default();
        let create = || (ir.create_values([ty].into_iter()).at(0), mention.span);
        let (value, _) = *uses.entry(mention.index).or_insert_with(create);
        check_type(ir, value, mention)
    }

    pub fn resolve_forward_uses(&self, ir: &mut Ir) {
        ir.replace_uses(&self.resolved);
    }

    fn labels(&mut self) -> &mut FxHashMap<&'s str, Label> {
        &mut self.regions.last_mut().expect("the file is a region").labels
    }

    pub fn use_block(&mut self, ir: &mut Ir, name: &'s str, span: Span) -> Block {
        let create = || Label { block: ir.create_block(), undefined: Some(span) };
        self.labels().entry(name).or_insert_with(create).block
    }

    pub fn define_block(&mut self, ir: &mut Ir, name: &'s str, span: Span) -> Result<Block> {
        match self.labels().entry(name) {
            Entry::Vacant(entry) => {
                Ok(entry.insert(Label { block: ir.create_block(), undefined: None }).block)
            }
            Entry::Occupied(mut entry) => match entry.get_mut().undefined.take() {
                Some(_) => Ok(entry.get().block),
                None => {
                    Err(Diagnostic::new(span, format!("`{name}` is defined twice"), "rename one"))
                }
            },
        }
    }
}

fn pick(ir: &Ir, values: Values, mention: &Use) -> Result<Value> {
    if mention.index as usize >= values.len() {
        let cause = format!("`{}` has no result #{}", mention.name, mention.index);
        let remedy = format!("use a number below {}", values.len());
        return Err(Diagnostic::new(mention.span, cause, remedy));
    }
    check_type(ir, values.at(mention.index as usize), mention)
}

/// A result of host code that was passed over takes its type from its first use.
#[cold]
fn pick_untyped(ir: &mut Ir, values: Values, mention: &Use) -> Result<Value> {
    if let (Some(value), Some(ty)) = (values.get(mention.index as usize), mention.ty)
        && *ir.type_kind(ir.type_of(value)) == TypeKind::Opaque(key::UNKNOWN_TYPE)
    {
        ir.set_type(value, ty);
    }
    pick(ir, values, mention)
}

#[inline]
fn check_type(ir: &Ir, value: Value, mention: &Use) -> Result<Value> {
    if mention.ty == Some(ir.type_of(value)) {
        Ok(value)
    } else {
        Err(mismatch(ir, value, mention))
    }
}

#[cold]
fn mismatch(ir: &Ir, value: Value, mention: &Use) -> Box<Diagnostic> {
    let Some(wanted) = mention.ty else { return untyped(mention) };
    let (actual, wanted) = (ir.show_type(ir.type_of(value)), ir.show_type(wanted));
    let cause = format!("`{}` has the type `{actual}`, but is used as `{wanted}`", mention.name);
    Diagnostic::new(mention.span, cause, "convert the value, or correct the operation's types")
}

fn untyped(mention: &Use) -> Box<Diagnostic> {
    let cause = format!("no type is written for `{}`", mention.name);
    Diagnostic::new(mention.span, cause, "list one type for each operand")
}
