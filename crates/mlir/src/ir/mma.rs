//! `!gpu.mma_matrix`, which is kept as its text.

use super::{Ir, Type, TypeKind};

/// Which operand of a product a matrix is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MmaRole {
    /// `"AOp"`
    A,
    /// `"BOp"`
    B,
    /// `"COp"`
    C,
}

/// The parts of a valid `!gpu.mma_matrix`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MmaMatrix {
    /// Its rows and its columns.
    pub shape: [u32; 2],
    /// Its element, without the signedness that 8-bit integers have there.
    pub element: Type,
    /// Whether that is `ui8`.
    pub is_unsigned: bool,
    /// Which operand it is.
    pub role: MmaRole,
}

impl Ir {
    /// The parts of `ty`, if it is a valid `!gpu.mma_matrix`.
    pub fn mma_matrix(&self, ty: Type) -> Option<MmaMatrix> {
        let TypeKind::Opaque(text) = *self.type_kind(ty) else { return None };
        let body = self.text(text).strip_prefix("!gpu.mma_matrix<")?.strip_suffix('>')?;
        let (shape, role) = body.split_once(',')?;
        let [rows, columns, element] = shape.split('x').map(str::trim).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(MmaMatrix {
            shape: [rows.parse().ok()?, columns.parse().ok()?],
            element: match element {
                "si8" | "ui8" => Type::I8,
                "i32" => Type::I32,
                "f16" => Type::F16,
                "f32" => Type::F32,
                "f64" => Type::F64,
                _ => return None,
            },
            is_unsigned: element == "ui8",
            role: match role.trim() {
                "\"AOp\"" => MmaRole::A,
                "\"BOp\"" => MmaRole::B,
                "\"COp\"" => MmaRole::C,
                _ => return None,
            },
        })
    }
}
