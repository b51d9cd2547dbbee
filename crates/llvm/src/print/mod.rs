//! Writes a module as text that LLVM 19 and later read.

mod constants;
mod instructions;
mod metadata;
mod text;

use std::fmt::{self, Display, Formatter};

use cranelift_entity::PrimaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{
    AliasId, Attribute, Attributes, Convention, EntityRef, Function, FunctionId, GlobalId,
};
use crate::{IntRange, Linkage, Local, MetadataId, Module, Symbol, Type, TypeKind, Visibility};
use instructions::BodyPrinter;
use text::{close_parameters, commas, identifier, quoted, space};

/// The text of a module that [`verify`](crate::verify) accepts.
pub fn print(module: &Module) -> String {
    Printer::new(module).to_string()
}

struct Printer<'a> {
    module: &'a Module,
    /// With their `@`.
    global_names: PrimaryMap<GlobalId, String>,
    alias_names: PrimaryMap<AliasId, String>,
    function_names: PrimaryMap<FunctionId, String>,
    groups: IndexSet<&'a Attributes, FxBuildHasher>,
    /// The attachments that need a node of their own, in order.
    loops: Vec<MetadataId>,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let module = self.module;
        let settings = [
            ("source_filename", module.source_filename.as_deref()),
            ("target datalayout", module.data_layout.as_deref()),
            ("target triple", module.triple.as_ref().map(|triple| &*triple.0)),
        ];
        for (name, value) in settings {
            value.iter().try_for_each(|value| writeln!(f, "{name} = {}", quoted(value)))?;
        }
        self.write_named_types(f)?;
        f.write_str(if module.globals.is_empty() && module.aliases.is_empty() {
            ""
        } else {
            "\n"
        })?;
        module.globals.keys().try_for_each(|global| self.write_global(f, global))?;
        module.aliases.keys().try_for_each(|alias| self.write_alias(f, alias))?;
        module.functions.keys().try_for_each(|function| self.write_function(f, function))?;
        f.write_str(if self.groups.is_empty() { "" } else { "\n" })?;
        for (number, group) in self.groups.iter().enumerate() {
            writeln!(f, "attributes #{number} = {{{} }}", self.attributes(group))?;
        }
        self.write_nodes(f)
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Printer<'a> {
        let mut unnamed = 0;
        let mut name = |symbol: &Symbol| {
            if !symbol.name.is_empty() {
                return identifier('@', &symbol.name).to_string();
            }
            unnamed += 1;
            format!("@{}", unnamed - 1)
        };
        let of_functions = module.functions.values().map(|function| &function.attributes);
        let groups = of_functions.chain(module.call_sites.values().map(|site| &site.attributes));
        Printer {
            module,
            global_names: module.globals.values().map(|it| name(&it.symbol)).collect(),
            alias_names: module.aliases.values().map(|it| name(&it.symbol)).collect(),
            function_names: module.functions.values().map(|it| name(&it.symbol)).collect(),
            groups: groups.filter(|group| !group.0.is_empty()).collect(),
            loops: module
                .metadata
                .keys()
                .filter(|&id| module.metadata[id].unroll.is_some())
                .collect(),
        }
    }

    fn ty(&self, ty: Type) -> impl Display {
        self.module.types.display(ty)
    }

    /// Each after a space.
    fn attributes(&self, attributes: &Attributes) -> impl Display {
        fmt::from_fn(|f| {
            attributes.0.iter().try_for_each(|attribute| match attribute {
                Attribute::Word(word) => write!(f, " {}", word.word()),
                Attribute::Align(align) => write!(f, " align {}", align.bytes()),
                Attribute::Dereferenceable(bytes) => write!(f, " dereferenceable({bytes})"),
                Attribute::Pointee(how, ty) => write!(f, " {}({})", how.word(), self.ty(*ty)),
                &Attribute::Range(IntRange { ty, start, end }) => {
                    write!(
                        f,
                        " range({} {}, {})",
                        self.ty(ty),
                        self.integer(ty, start),
                        self.integer(ty, end)
                    )
                }
                Attribute::String(name, value) if value.is_empty() => {
                    write!(f, " {}", quoted(&**name))
                }
                Attribute::String(name, value) => {
                    write!(f, " {}={}", quoted(&**name), quoted(&**value))
                }
                Attribute::Verbatim(text) => write!(f, " {text}"),
            })
        })
    }

    /// ` #N`, or nothing.
    fn group(&self, attributes: &Attributes) -> impl Display {
        let number = self.groups.get_index_of(attributes);
        fmt::from_fn(move |f| number.iter().try_for_each(|number| write!(f, " #{number}")))
    }

    fn write_named_types(&self, f: &mut Formatter) -> fmt::Result {
        let mut gap = "\n";
        for (ty, kind) in self.module.types.iter() {
            match kind {
                TypeKind::Opaque(_) => writeln!(f, "{gap}{} = type opaque", self.ty(ty))?,
                TypeKind::Struct { name: Some(_), fields, packed } => {
                    let body = fmt::from_fn(|f| self.module.types.write_fields(f, fields, *packed));
                    writeln!(f, "{gap}{} = type {body}", self.ty(ty))?;
                }
                _ => continue,
            }
            gap = "";
        }
        Ok(())
    }

    fn write_global(&self, f: &mut Formatter, id: GlobalId) -> fmt::Result {
        let global = &self.module.globals[id];
        let symbol = &global.symbol;
        let is_external = global.initialiser.is_none() && symbol.linkage == Linkage::External;
        write!(
            f,
            "{} ={}{}",
            self.global_names[id],
            word_if(is_external, "external"),
            linking(symbol)
        )?;
        write!(f, "{}{}", word_if(global.is_thread_local, "thread_local"), addressing(symbol))?;
        write!(f, "{}", word_if(global.is_externally_initialised, "externally_initialized"))?;
        f.write_str(if global.is_constant { " constant " } else { " global " })?;
        match global.initialiser {
            Some(value) => self.typed_constant(value).fmt(f)?,
            None => self.ty(global.ty).fmt(f)?,
        }
        writeln!(f, "{}", placement(symbol, ", "))
    }

    fn write_alias(&self, f: &mut Formatter, id: AliasId) -> fmt::Result {
        let alias = &self.module.aliases[id];
        write!(f, "{} ={}", self.alias_names[id], linking(&alias.symbol))?;
        alias.symbol.unnamed_addr.iter().try_for_each(|it| write!(f, " {}", it.word()))?;
        writeln!(f, " alias {}, {}", self.ty(alias.ty), self.typed_constant(alias.target))
    }

    fn write_function(&self, f: &mut Formatter, id: FunctionId) -> fmt::Result {
        let function = &self.module.functions[id];
        let body = function.body.as_ref().map(|body| BodyPrinter::new(self, function, body));
        if body.is_some() {
            f.write_str("\ndefine")?;
        } else {
            f.write_str("\ndeclare")?;
            self.write_attachments(f, function.metadata, " ")?;
        }
        let convention = word_if(function.convention != Convention::C, function.convention.word());
        write!(f, "{}{convention}", linking(&function.symbol))?;
        let attributes = self.attributes(&function.result_attributes);
        write!(f, "{attributes} {} {}(", self.ty(function.result), self.function_names[id])?;
        self.write_parameters(f, function, body.as_ref())?;
        let symbol = &function.symbol;
        write!(
            f,
            "{}{}{}",
            addressing(symbol),
            self.group(&function.attributes),
            placement(symbol, " ")
        )?;
        let Some(body) = body else { return f.write_str("\n") };
        self.write_attachments(f, function.metadata, " ")?;
        f.write_str(" {\n")?;
        body.write_blocks(f)?;
        f.write_str("}\n")
    }

    fn write_parameters(
        &self,
        f: &mut Formatter,
        function: &Function,
        body: Option<&BodyPrinter>,
    ) -> fmt::Result {
        commas(
            f,
            function.parameters.iter().enumerate().map(|(position, parameter)| {
                fmt::from_fn(move |f| {
                    write!(
                        f,
                        "{}{}",
                        self.ty(parameter.ty),
                        self.attributes(&parameter.attributes)
                    )?;
                    body.iter().try_for_each(|body| {
                        write!(f, " {}", body.value(Local::new(position).into()))
                    })
                })
            }),
        )?;
        close_parameters(f, function.parameters.len(), function.is_variadic)
    }
}

/// A space and the word, or nothing.
fn word_if(is_written: bool, word: &str) -> impl Display {
    fmt::from_fn(move |f| if is_written { write!(f, " {word}") } else { Ok(()) })
}

fn linking(symbol: &Symbol) -> impl Display {
    let linkage = word_if(symbol.linkage != Linkage::External, symbol.linkage.word());
    let visibility = word_if(symbol.visibility != Visibility::Default, symbol.visibility.word());
    fmt::from_fn(move |f| {
        write!(f, "{linkage}{}{visibility}", word_if(symbol.is_dso_local, "dso_local"))
    })
}

fn addressing(symbol: &Symbol) -> impl Display {
    fmt::from_fn(|f| {
        symbol.unnamed_addr.iter().try_for_each(|it| write!(f, " {}", it.word()))?;
        space(symbol.space).fmt(f)
    })
}

fn placement(symbol: &Symbol, separator: &str) -> impl Display {
    fmt::from_fn(move |f| {
        symbol
            .section
            .iter()
            .try_for_each(|it| write!(f, "{separator}section {}", quoted(&**it)))?;
        symbol.align.iter().try_for_each(|it| write!(f, "{separator}align {}", it.bytes()))
    })
}
