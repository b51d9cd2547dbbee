//! What IREE wraps kernels in. Only what bears on a kernel is kept, so none of it is printed back.

use super::function::{SYMBOL_NAME, SYMBOLS, VISIBILITY};
use super::piece::prelude::*;

pub(super) const EXECUTABLE: Syntax = &[VISIBILITY, SYMBOL_NAME, With(target), SYMBOLS];

fn target(parser: &mut Parser) -> Result<()> {
    while let Some(word) = ["target", "objects", "sources"].into_iter().find(|it| parser.eat(it)) {
        parser.expect("(")?;
        // Where there is no alias, the target is printed without its name.
        let value = match parser.peek() {
            b'<' => {
                let body = parser.angle_body()?;
                parser.ir.dialect_attr("hal.executable.target", body)
            }
            _ => parser.attribute()?,
        };
        let name = parser.ir.intern(word);
        parser.set_attr(name, value);
        parser.expect(")")?;
    }
    parser.properties()?;
    parser.keyword_attrs()
}

pub(super) const EXPORT: Syntax = &[VISIBILITY, SYMBOL_NAME, With(subgroup_size)];

fn subgroup_size(parser: &mut Parser) -> Result<()> {
    let text = parser.skip_rest()?;
    if let Some(lanes) = crate::parameter(text, "subgroup_size").and_then(|it| it.parse().ok()) {
        parser.set(key::SUBGROUP_SIZE, AttrKind::Int(lanes, Type::INDEX));
    }
    Ok(())
}

#[rustfmt::skip]
pub(super) const SUBSPAN: Syntax = &[
    Operands, OPEN, Operands, CLOSE, COLON, OperandTypes(0), ARROW, TypeOf(A), KeywordAttrs,
];
