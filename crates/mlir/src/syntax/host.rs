//! The operations of `gpu` that run on the host.

use super::function::attributions;
use super::later::Holds;
use super::memref;
use super::piece::prelude::*;

const ASYNCHRONOUS: Piece = Both(asynchronous, show::asynchronous, &[]);

/// `async [%token, ...]`: an optional token as a result, and a group of tokens to wait for.
fn asynchronous(parser: &mut Parser) -> Result<()> {
    let name = parser.ir.intern(TOKEN);
    let token = parser.ir.intern_type(TypeKind::Opaque(name));
    if parser.eat("async") {
        parser.op.new.results.push(token);
    }
    if parser.sees("[") {
        parser.list("[", "]", Parser::operand)?;
    }
    parser.op.uses.iter_mut().for_each(|mention| mention.ty = Some(token));
    parser.end_group(0);
    Ok(())
}

pub(super) const WAIT: Syntax = &[ASYNCHRONOUS, Attrs];

#[rustfmt::skip]
pub(super) const ALLOC: Syntax = &[
    ASYNCHRONOUS, Flag("host_shared", key::HOST_SHARED), Space, Token("("), Operands, Token(")"),
    Optional(&[OPEN, Operands, CLOSE]), Attrs, COLON,
    Both(|parser| parser.ty().map(|ty| parser.op.new.results.insert(0, ty)), show::first_result_type, &[]),
];

pub(super) const DEALLOC: Syntax = &[ASYNCHRONOUS, Operands, Attrs, COLON, TypeOf(A)];
pub(super) const MEMCPY: Syntax =
    &[ASYNCHRONOUS, Operands, COMMA, Operands, COLON, TypeOf(A), COMMA, TypeOf(B), Attrs];
pub(super) const REGISTER: Syntax = memref::DEALLOC;
pub(super) const LAUNCH_FUNC: Syntax =
    &[ASYNCHRONOUS, Both(launch, show::launch, &[key::KERNEL]), COOPERATIVE, Attrs];

fn typed_operand(parser: &mut Parser) -> Result<()> {
    let position = parser.op.uses.len();
    parser.operand()?;
    parser.expect(":")?;
    parser.operand_types(position, position + 1)
}

fn three_sizes(parser: &mut Parser) -> Result<()> {
    parser.expect("in")?;
    for token in ["(", ",", ","] {
        parser.expect(token)?;
        parser.operand()?;
    }
    parser.expect(")")
}

/// The stream and the cluster's sizes are written before operands that are stored before them.
fn launch(parser: &mut Parser) -> Result<()> {
    let first = parser.op.uses.len();
    let has_stream = parser.eat("<");
    if has_stream {
        typed_operand(parser)?;
        parser.expect(">")?;
    }
    let stream = parser.op.uses.split_off(first);
    let kernel = parser.attribute()?;
    parser.set_attr(key::KERNEL, kernel);
    let has_cluster = parser.eat("clusters");
    if has_cluster {
        three_sizes(parser)?;
    }
    let cluster = parser.op.uses.split_off(first);
    for keyword in ["blocks", "threads"] {
        parser.expect(keyword)?;
        three_sizes(parser)?;
    }
    parser.op.uses.extend(cluster);
    parser.op.groups.extend([1; 6].into_iter().chain([i64::from(has_cluster); 3]));
    parser.op.slots[A as usize] = Some(if parser.eat(":") { parser.ty()? } else { Type::INDEX });

    let start = parser.op.uses.len();
    if parser.eat("dynamic_shared_memory_size") {
        parser.operand()?;
    }
    parser.end_group(start);
    let start = parser.op.uses.len();
    if parser.eat("args") {
        parser.list("(", ")", typed_operand)?;
    }
    parser.end_group(start);
    parser.op.uses.extend(stream);
    parser.op.groups.push(has_stream.into());
    Ok(())
}

const COOPERATIVE: Piece = Clauses(&[(key::COOPERATIVE, Holds::Nothing)]);

#[rustfmt::skip]
pub(super) const LAUNCH: Syntax = &[
    ASYNCHRONOUS, With(launch_sizes), Optional(&[Token("dynamic_shared_memory_size"), Operands]),
    Clauses(&[(key::COOPERATIVE, Holds::Nothing), (key::MODULE, Holds::Any), (key::FUNCTION, Holds::Any)]),
    With(attributions), Piece::Region, Attrs,
];

pub(super) const TERMINATOR: Syntax = PLAIN;

/// Up to three of `keyword(%x, %y, %z) in (%a = %size, ...)`. The region takes the ids of blocks and
/// threads, then the sizes of both, and then the ids and sizes of clusters.
fn launch_sizes(parser: &mut Parser) -> Result<()> {
    let (first, has_clusters) = (parser.op.uses.len(), parser.sees("clusters"));
    for keyword in ["clusters", "blocks", "threads"].into_iter().skip((!has_clusters).into()) {
        parser.expect(keyword)?;
        for position in 0..6 {
            [&["("][..], &[","], &[","], &[")", "in", "("], &[","], &[","]][position]
                .iter()
                .try_for_each(|token| parser.expect(token))?;
            parser.argument().map(|argument| parser.op.arguments.push(argument))?;
            if position >= 3 {
                parser.expect("=")?;
                parser.operand()?;
            }
        }
        parser.expect(")")?;
    }
    let op = &mut parser.op;
    if has_clusters {
        op.uses[first..].rotate_left(3);
        op.arguments.rotate_left(6);
    }
    op.arguments[3..9].rotate_left(3);
    op.groups.extend([1; 6].into_iter().chain([i64::from(has_clusters); 3]));
    Ok(())
}
