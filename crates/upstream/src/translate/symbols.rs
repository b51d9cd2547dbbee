//! Globals, the heads of functions, and the attributes of both.

use std::collections::BTreeMap;

use wavelift_base::Result;
use wavelift_mlir::ops::{CallingConvention, Linkage, UnnamedAddr, Visibility, Word};
use wavelift_mlir::{Attr, AttrKind, Ir, LlvmType, Name, Op, OpKind, key};

use super::constants::Constant;
use super::{Translator, quoted, spaced};

/// Unit attributes of a function, and LLVM's words for them.
const FUNCTION_FLAGS: [(&str, &str); 7] = [
    ("always_inline", "alwaysinline"),
    ("convergent", "convergent"),
    ("inline_hint", "inlinehint"),
    ("no_inline", "noinline"),
    ("no_unwind", "nounwind"),
    ("optimize_none", "optnone"),
    ("will_return", "willreturn"),
];

/// Attributes of a function whose value LLVM has as a string. A later one overrides an earlier.
const FUNCTION_SETTINGS: [(&str, &str); 11] = [
    ("target_cpu", "target-cpu"),
    ("target_features", "target-features"),
    ("tune_cpu", "tune-cpu"),
    ("denormal_fp_math", "denormal-fp-math"),
    ("denormal_fp_math_f32", "denormal-fp-math-f32"),
    ("fp_contract", "fp-contract"),
    ("rocdl.flat_work_group_size", GROUP_SIZE),
    ("rocdl.max_flat_work_group_size", GROUP_SIZE),
    ("rocdl.waves_per_eu", "amdgpu-waves-per-eu"),
    ("rocdl.uniform_work_group_size", UNIFORM),
    ("rocdl.unsafe_fp_atomics", "amdgpu-unsafe-fp-atomics"),
];
const GROUP_SIZE: &str = "amdgpu-flat-work-group-size";
const UNIFORM: &str = "uniform-work-group-size";

/// Attributes of a symbol that change its meaning, and that wavelift cannot write.
const UNSUPPORTED: [&str; 3] = ["comdat", "garbageCollector", "personality"];

/// Attributes of a parameter that LLVM has under the same name, in the order in which it prints them.
const PARAMETER_FLAGS: [&str; 13] = [
    "immarg",
    "inreg",
    "nest",
    "noalias",
    "nofree",
    "noundef",
    "nonnull",
    "readnone",
    "readonly",
    "returned",
    "signext",
    "writeonly",
    "zeroext",
];
const PARAMETER_VALUES: [&str; 9] = [
    "byref",
    "byval",
    "elementtype",
    "inalloca",
    "sret",
    "align",
    "alignstack",
    "dereferenceable",
    "dereferenceable_or_null",
];

pub(super) fn is_external(ir: &Ir, op: Op) -> bool {
    matches!(ir.word_attr(op), None | Some(Linkage::External | Linkage::ExternWeak))
}

/// `range(i32 0, 8)`, from `#llvm.constant_range<i32, 0, 8>`, for a result of `ty` if one is given.
pub(super) fn range(ir: &Ir, attr: Attr, ty: Option<&str>) -> Option<String> {
    let (own, bounds) = ir.dialect_body(attr, "llvm.constant_range")?.split_once(',')?;
    Some(format!("range({} {})", ty.unwrap_or(own), bounds.trim()))
}

impl Translator<'_> {
    /// The word of an attribute, unless it is the first of its list, which is the default.
    pub(super) fn word<W: Word>(&self) -> &'static str {
        self.ir
            .word_attr::<W>(self.op)
            .map(Word::word)
            .filter(|&word| word != W::ALL[0].word())
            .unwrap_or("")
    }

    pub(super) fn calling_convention(&self) -> &'static str {
        let word = self.word::<CallingConvention>();
        word.strip_suffix("cc").filter(|_| word.contains('_')).unwrap_or(word)
    }

    pub(super) fn named_flag(&self, name: &str, word: &'static str) -> &'static str {
        if self.ir.attr_named(self.op, name).is_some() { word } else { "" }
    }

    /// How a symbol is linked and seen.
    fn linkage(&self) -> Result<String> {
        if let Some(name) =
            UNSUPPORTED.iter().find(|name| self.ir.attr_named(self.op, name).is_some())
        {
            return self.refuse(
                &format!("has `{name}`, which wavelift cannot write"),
                "use `mlir-translate` for this file",
            );
        }
        let (linkage, visibility) = (self.word::<Linkage>(), self.word::<Visibility>());
        let is_local_anyway = matches!(linkage, "private" | "internal") || !visibility.is_empty();
        Ok(spaced([
            linkage,
            if is_local_anyway { "" } else { self.named_flag("dso_local", "dso_local") },
            visibility,
        ]))
    }

    /// The section and the alignment.
    fn placement(&self) -> impl Iterator<Item = String> {
        let section =
            self.ir.attr_named(self.op, "section").and_then(|name| self.ir.as_bytes(name));
        let alignment =
            self.ir.int_attr(self.op, key::ALIGNMENT).map(|bytes| format!("align {bytes}"));
        section.map(|name| format!("section {}", quoted(name))).into_iter().chain(alignment)
    }

    pub(super) fn global(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let Some(ty) = ir.type_attr(op, key::GLOBAL_TYPE) else { return self.refuse_operation() };
        let value = match (ir.attr(op, key::VALUE), ir.entry(ir.regions(op)[0])) {
            (Some(value), _) => Some(self.constant_of(value, ty)?),
            (None, Some(_)) => Some(self.initialiser(op)?),
            (None, None) => (!is_external(ir, op)).then_some(Constant::Undef),
        };
        let space = ir.int_attr(op, key::ADDR_SPACE).filter(|&space| space != 0);
        let text = spaced([
            if value.is_none() && self.word::<Linkage>().is_empty() { "external" } else { "" },
            &self.linkage()?,
            self.flag(key::THREAD_LOCAL, "thread_local"),
            self.word::<UnnamedAddr>(),
            &space.map(|space| format!("addrspace({space})")).unwrap_or_default(),
            self.named_flag("externally_initialized", "externally_initialized"),
            if ir.has_attr(op, key::CONSTANT) { "constant" } else { "global" },
            &self.ty(ty)?,
            &value.map(|value| self.constant(&value, ty)).transpose()?.unwrap_or_default(),
        ]);
        let placement: String = self.placement().map(|part| format!(", {part}")).collect();
        Ok(format!("{} = {text}{placement}\n", self.symbols[&op]))
    }

    /// What a global's region returns.
    fn initialiser(&mut self, global: Op) -> Result<Constant> {
        let ir = self.ir;
        for op in ir.ops_in(ir.regions(global)[0]) {
            self.op = op;
            let returned = ir.operands(op).first().and_then(|value| self.constants.get(value));
            if let (OpKind::LlvmReturn, Some(returned)) = (ir.kind(op), returned.cloned()) {
                self.op = global;
                return Ok(returned);
            }
            if !self.becomes_constant(op)? {
                break;
            }
        }
        self.refuse(
            "is not a constant that wavelift can compute",
            "initialise the global with an attribute",
        )
    }

    /// All of a function but its body. `arguments` are the names of its arguments, if it has any.
    pub(super) fn function_head(&mut self, op: Op, arguments: &[String]) -> Result<String> {
        let ir = self.ir;
        let ty = ir.type_attr(op, key::FUNCTION_TYPE).and_then(|ty| ir.llvm_type(ty));
        let Some(&LlvmType::Function { ref inputs, result, is_variadic }) = ty else {
            return self.refuse("has a type that is not an `!llvm.func`", "give it one");
        };
        let mut parameters = Vec::new();
        for (position, &input) in inputs.iter().enumerate() {
            let name = arguments.get(position).cloned().unwrap_or_default();
            parameters.push(spaced([
                self.ty(input)?,
                self.parameter_attributes(key::ARG_ATTRS, position)?,
                name,
            ]));
        }
        parameters.extend(is_variadic.then(|| "...".into()));
        let is_kernel = ir.attr_named(op, "rocdl.kernel").is_some();
        let attributes = self.function_attributes(is_kernel);
        let group = (!attributes.is_empty())
            .then(|| format!("#{}", self.attribute_groups.insert_full(attributes).0));
        let sizes = match ir
            .attr_named(op, "rocdl.reqd_work_group_size")
            .map(|sizes| ir.attr_kind(sizes))
        {
            Some(&AttrKind::DenseArray(sizes, _)) if ir.entry(ir.regions(op)[0]).is_some() => {
                let sizes: Vec<_> =
                    ir.ints(sizes).iter().map(|size| format!("i32 {size}")).collect();
                format!("!reqd_work_group_size !{{{}}}", sizes.join(", "))
            }
            _ => String::new(),
        };
        Ok(spaced([
            self.linkage()?.as_str(),
            if is_kernel { "amdgpu_kernel" } else { self.calling_convention() },
            &self.parameter_attributes(key::RES_ATTRS, 0)?,
            &self.ty_or_void(result)?,
            &format!("{}({})", self.symbols[&op], parameters.join(", ")),
            self.word::<UnnamedAddr>(),
            &group.unwrap_or_default(),
            &spaced(self.placement()),
            &sizes,
        ]))
    }

    fn function_attributes(&self, is_kernel: bool) -> String {
        let ir = self.ir;
        let text = |attr| match (ir.as_bytes(attr), ir.dialect_body(attr, "llvm.target_features")) {
            (Some(bytes), _) => String::from_utf8_lossy(bytes).into_owned(),
            (_, Some(list)) => list.split('"').skip(1).step_by(2).collect::<Vec<_>>().join(","),
            _ => ir.show_attr(attr),
        };
        let flags =
            FUNCTION_FLAGS.iter().map(|(name, word)| self.named_flag(name, word).to_owned());
        let (mut flags, mut settings): (Vec<String>, _) = (flags.collect(), BTreeMap::new());
        for &entry in ir
            .attr_named(self.op, "passthrough")
            .and_then(|list| ir.as_array(list))
            .unwrap_or_default()
        {
            match ir.as_array(entry) {
                Some(&[name, value]) => drop(settings.insert(text(name), Some(text(value)))),
                // LLVM's own attributes are single words. Any other name is a string.
                _ if text(entry).bytes().all(|byte| byte.is_ascii_lowercase()) => {
                    flags.push(text(entry))
                }
                _ => drop(settings.insert(text(entry), None)),
            }
        }
        if is_kernel {
            settings.entry(GROUP_SIZE.into()).or_insert(Some("1,256".into()));
            settings.entry(UNIFORM.into()).or_insert(Some("true".into()));
        }
        for (name, llvm_name) in FUNCTION_SETTINGS {
            if let Some(value) = ir.attr_named(self.op, name) {
                let least = if name == "rocdl.max_flat_work_group_size" { "1," } else { "" };
                settings.insert(llvm_name.into(), Some(format!("{least}{}", text(value))));
            }
        }
        flags.sort();
        spaced(flags.into_iter().chain(settings.into_iter().map(|(name, value)| {
            let value = value.map(|value| format!("={}", quoted(value.as_bytes())));
            quoted(name.as_bytes()) + &value.unwrap_or_default()
        })))
    }

    /// What a list such as `arg_attrs` says of one parameter.
    pub(super) fn parameter_attributes(&mut self, list: Name, position: usize) -> Result<String> {
        let ir = self.ir;
        let dictionary =
            ir.attr(self.op, list).and_then(|list| ir.as_array(list)?.get(position).copied());
        let Some(AttrKind::Dictionary(entries)) = dictionary.map(|it| ir.attr_kind(it)) else {
            return Ok(String::new());
        };
        let find = |name: &str| {
            entries
                .iter()
                .find(|it| ir.text(it.name).strip_prefix("llvm.") == Some(name))
                .map(|it| it.value)
        };
        let mut words: Vec<String> = PARAMETER_FLAGS
            .into_iter()
            .filter(|name| find(name).is_some())
            .map(String::from)
            .collect();
        for (name, value) in
            PARAMETER_VALUES.into_iter().filter_map(|name| Some((name, find(name)?)))
        {
            words.push(match *ir.attr_kind(value) {
                AttrKind::Type(ty) => format!("{name}({})", self.ty(ty)?),
                _ if name == "align" => format!("align {}", ir.show_attr(value)),
                _ => format!("{name}({})", ir.show_attr(value)),
            });
        }
        words.extend(find("nocapture").map(|_| "captures(none)".into()));
        words.extend(find("range").and_then(|attr| range(ir, attr, None)));
        Ok(spaced(words))
    }
}
