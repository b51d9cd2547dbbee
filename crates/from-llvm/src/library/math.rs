//! `__ocml_NAME_TYPE`: the names of the functions in kir's math library.

use smallvec::smallvec;
use wavelift_kir::float_to_bits;
use wavelift_kir::{Accuracy, Arithmetic, Binary, Builder, ComplexFunction, Direction, Function};
use wavelift_kir::{PairFunction, Predicate, Rounding, Signedness, Type, Unary, Value, Values};

use super::prototype::{Prototype, Shape, suffix_type};

/// A function for one type.
#[derive(Clone, Copy)]
pub(super) struct Math {
    recipe: Recipe,
    /// The type of its first argument, or of each element of that.
    ty: Type,
    /// 2 for a function of pairs of f16, and otherwise 1.
    lanes: usize,
}

#[derive(Clone, Copy)]
enum Recipe {
    Unary(Unary),
    Binary(Binary),
    Fma,
    OfOne(Function),
    OfTwo(Function),
    /// The second argument is an `i32`.
    WithInteger(Function),
    Native(Function),
    /// The second result goes where the last argument points.
    Pair(PairFunction),
    Length(usize),
    InverseLength(usize),
    Directed(Arithmetic, Direction),
    Convert(Signedness, Type, Rounding),
    Test(Property),
    /// C's `fpclassify`.
    Classify,
    /// A quiet NaN with a payload.
    Nan,
    Complex(ComplexFunction),
    ComplexModulus,
    ComplexQuotient,
}

#[derive(Clone, Copy)]
enum Property {
    Nan,
    Infinite,
    Finite,
    Normal,
    Zero,
    Negative,
}

impl Math {
    /// The function with this name, which lacks the prefix.
    pub fn named(name: &str) -> Option<Math> {
        let (name, suffix) = name.rsplit_once('_')?;
        let (suffix, lanes) = suffix.strip_prefix('2').map_or((suffix, 1), |element| (element, 2));
        let (ty, signedness) = suffix_type(suffix)?;
        let recipe = match name.strip_prefix("cvt") {
            Some(rest) => conversion(rest, ty, signedness)?,
            None if ty.is_float() => recipe(name)?,
            None => return None,
        };
        let is_complex =
            matches!(recipe, Recipe::Complex(_) | Recipe::ComplexModulus | Recipe::ComplexQuotient);
        (lanes == 1 || !is_complex).then_some(Math { recipe, ty, lanes })
    }

    pub fn prototype(self) -> Prototype {
        use Recipe as R;
        let of = |ty| Shape::Numbers(ty, self.lanes);
        let (float, int, complex) = (of(self.ty), of(Type::I32), Shape::Complex(self.ty));
        let floats = |count| Prototype::uniform(float, count);
        match self.recipe {
            R::Binary(Binary::Ldexp) | R::WithInteger(_) => Prototype::new(float, &[float, int]),
            R::OfOne(Function::Ilogb) | R::Classify => Prototype::new(int, &[float]),
            R::Unary(_) | R::OfOne(_) | R::Native(_) | R::Directed(Arithmetic::Sqrt, _) => {
                floats(1)
            }
            R::Fma | R::Directed(Arithmetic::Fma, _) => floats(3),
            R::Binary(_) | R::OfTwo(_) | R::Directed(..) => floats(2),
            R::Length(count) | R::InverseLength(count) => floats(count),
            R::Pair(PairFunction::Remquo) => {
                Prototype::new(float, &[float, float, Shape::Destination])
            }
            R::Pair(_) => Prototype::new(float, &[float, Shape::Destination]),
            R::Convert(_, to, _) => Prototype::new(of(to), &[float]),
            R::Test(_) if self.lanes == 1 => Prototype::new(int, &[float]),
            R::Test(_) => Prototype::new(of(self.ty.as_integer()), &[float]),
            R::Nan => Prototype::new(float, &[of(self.ty.as_integer())]),
            R::Complex(_) => Prototype::uniform(complex, 1),
            R::ComplexQuotient => Prototype::uniform(complex, 2),
            R::ComplexModulus => Prototype::new(float, &[complex]),
        }
    }

    /// The parts of its result and then of what it stores, from those of its arguments.
    pub fn build(self, b: &mut Builder, parts: &[Value]) -> Values {
        if self.lanes == 1 {
            return self.of_scalars(b, parts);
        }
        let has_packed_form =
            matches!(self.recipe, Recipe::Fma | Recipe::Binary(Binary::MinNum | Binary::MaxNum));
        if has_packed_form && self.ty == Type::F16 {
            let pairs: Values = parts.chunks(2).map(|pair| b.pair(pair[0], pair[1])).collect();
            let pair = self.of_scalars(b, &pairs)[0];
            return smallvec![b.low(pair), b.high(pair)];
        }
        let [first, second] = [0, 1].map(|lane| {
            self.of_scalars(b, &parts[lane..].iter().step_by(2).copied().collect::<Values>())
        });
        first.into_iter().zip(second).flat_map(<[Value; 2]>::from).collect()
    }

    fn of_scalars(self, b: &mut Builder, args: &[Value]) -> Values {
        use Recipe as R;
        let x = args[0];
        smallvec![match self.recipe {
            R::Unary(op) => b.unary(op, x),
            R::Binary(op) => b.binary(op, x, args[1]),
            R::Fma => b.fma(x, args[1], args[2]),
            R::OfOne(function) | R::OfTwo(function) | R::WithInteger(function) => {
                b.math(function, Accuracy::Full, args)
            }
            R::Native(function) => b.math(function, Accuracy::Approximate, args),
            R::Length(_) | R::ComplexModulus => b.length(args),
            R::InverseLength(_) => b.inverse_length(args),
            R::Directed(op, direction) => b.directed(op, direction, args),
            R::Convert(signedness, to, Rounding::Toward(direction)) if self.ty.is_integer() => {
                b.round_integer(x, signedness, to, direction)
            }
            R::Convert(_, to, rounding) => b.round_float(x, to, rounding),
            R::Test(property) => {
                // As in OpenCL, truth is 1 in a scalar and all ones in a vector.
                let holds = has(b, x, property);
                match self.lanes {
                    1 => b.zero_extend(holds, Type::I32),
                    _ => b.sign_extend(holds, self.ty.as_integer()),
                }
            }
            R::Classify => classify(b, x),
            R::Nan => {
                let payload = b.binary_int(Binary::And, x, (self.ty.mask() >> 1) as i64);
                let nan =
                    b.binary_int(Binary::Or, payload, float_to_bits(f64::NAN, self.ty) as i64);
                b.bitcast(nan, self.ty)
            }
            R::Pair(function) => return Values::from_slice(&b.math_pair(function, args)),
            R::Complex(function) =>
                return Values::from_slice(&b.complex_math(function, [x, args[1]])),
            R::ComplexQuotient => {
                return Values::from_slice(&b.complex_quotient([x, args[1]], [args[2], args[3]]));
            }
        }]
    }
}

fn has(b: &mut Builder, x: Value, property: Property) -> Value {
    let ty = b.ty(x);
    let infinity = float_to_bits(f64::INFINITY, ty);
    let magnitude = b.unary(Unary::FAbs, x);
    let mut magnitude_is = |predicate, bits| {
        let bound = b.bits(ty, bits);
        b.compare(predicate, magnitude, bound)
    };
    match property {
        Property::Infinite => magnitude_is(Predicate::FEQ, infinity),
        Property::Finite => magnitude_is(Predicate::FLT, infinity),
        Property::Normal => {
            let is_finite = magnitude_is(Predicate::FLT, infinity);
            let is_large = magnitude_is(Predicate::FGE, 1 << infinity.trailing_zeros());
            b.binary(Binary::And, is_finite, is_large)
        }
        Property::Nan => b.compare(Predicate::NAN, x, x),
        // Bits tell a subnormal from 0 even in a kernel that flushes.
        Property::Zero => {
            let bits = b.bitcast(magnitude, ty.as_integer());
            b.compare_int(Predicate::EQ, bits, 0)
        }
        Property::Negative => {
            let bits = b.bitcast(x, ty.as_integer());
            b.compare_int(Predicate::SLT, bits, 0)
        }
    }
}

/// The numbers are those that `FP_NAN` and its like have in glibc and in HIP.
fn classify(b: &mut Builder, x: Value) -> Value {
    let classes =
        [(Property::Nan, 0), (Property::Infinite, 1), (Property::Zero, 2), (Property::Normal, 4)];
    let subnormal = b.u32(3);
    classes.into_iter().fold(subnormal, |otherwise, (property, class)| {
        let (holds, class) = (has(b, x, property), b.u32(class));
        b.select(holds, class, otherwise)
    })
}

fn rounding(mode: &str) -> Option<Rounding> {
    Some(match mode {
        "rte" => Rounding::NearestEven,
        "rtz" => Rounding::Toward(Direction::Zero),
        "rtp" => Rounding::Toward(Direction::Positive),
        "rtn" => Rounding::Toward(Direction::Negative),
        _ => return None,
    })
}

/// `cvtMODE_TO_FROM`, from what lies between its two ends.
fn conversion(middle: &str, from: Type, signedness: Signedness) -> Option<Recipe> {
    let (mode, to) = middle.split_once('_')?;
    let (rounding, (to, _)) = (rounding(mode)?, suffix_type(to)?);
    let exists = to.is_float() && (from.is_float() || rounding != Rounding::NearestEven);
    exists.then_some(Recipe::Convert(signedness, to, rounding))
}

/// `OPERATION_MODE`.
fn rounded_arithmetic(name: &str) -> Option<Recipe> {
    let (operation, mode) = name.split_once('_')?;
    let (op, nearest) = match operation {
        "add" => (Arithmetic::Add, Recipe::Binary(Binary::FAdd)),
        "sub" => (Arithmetic::Sub, Recipe::Binary(Binary::FSub)),
        "mul" => (Arithmetic::Mul, Recipe::Binary(Binary::FMul)),
        "div" => (Arithmetic::Div, Recipe::Binary(Binary::FDiv)),
        "sqrt" => (Arithmetic::Sqrt, Recipe::Unary(Unary::Sqrt)),
        "fma" => (Arithmetic::Fma, Recipe::Fma),
        _ => return None,
    };
    Some(match rounding(mode)? {
        Rounding::Toward(direction) => Recipe::Directed(op, direction),
        _ => nearest,
    })
}

fn recipe(name: &str) -> Option<Recipe> {
    use {Function as F, Recipe as R};
    Some(match name {
        "fabs" => R::Unary(Unary::FAbs),
        "floor" => R::Unary(Unary::Floor),
        "ceil" => R::Unary(Unary::Ceil),
        "trunc" => R::Unary(Unary::Truncate),
        "rint" | "nearbyint" => R::Unary(Unary::RoundEven),
        "fmin" | "min" => R::Binary(Binary::MinNum),
        "fmax" | "max" => R::Binary(Binary::MaxNum),
        "copysign" => R::Binary(Binary::CopySign),
        "ldexp" | "scalbn" => R::Binary(Binary::Ldexp),
        "fma" | "mad" | "fmuladd" => R::Fma,
        "atan2" => R::OfTwo(F::Atan2),
        "atan2pi" => R::OfTwo(F::Atan2Pi),
        "pow" => R::OfTwo(F::Pow),
        "powr" => R::OfTwo(F::Powr),
        "fmod" => R::OfTwo(F::Remainder),
        "remainder" => R::OfTwo(F::NearestRemainder),
        "scalb" => R::OfTwo(F::Scalb),
        "nextafter" => R::OfTwo(F::NextAfter),
        "fdim" => R::OfTwo(F::Fdim),
        "maxmag" => R::OfTwo(F::MaxMag),
        "minmag" => R::OfTwo(F::MinMag),
        "pown" => R::WithInteger(F::Powi),
        "rootn" => R::WithInteger(F::Rootn),
        "sincos" => R::Pair(PairFunction::SinCos),
        "sincospi" => R::Pair(PairFunction::SinCosPi),
        "frexp" => R::Pair(PairFunction::Frexp),
        "modf" => R::Pair(PairFunction::Modf),
        "fract" => R::Pair(PairFunction::Fract),
        "remquo" => R::Pair(PairFunction::Remquo),
        "lgamma_r" => R::Pair(PairFunction::LogGamma),
        "hypot" => R::Length(2),
        "len3" => R::Length(3),
        "len4" => R::Length(4),
        "rhypot" => R::InverseLength(2),
        "rlen3" => R::InverseLength(3),
        "rlen4" => R::InverseLength(4),
        "isnan" => R::Test(Property::Nan),
        "isinf" => R::Test(Property::Infinite),
        "isfinite" => R::Test(Property::Finite),
        "isnormal" => R::Test(Property::Normal),
        "signbit" => R::Test(Property::Negative),
        "fpclassify" => R::Classify,
        "nan" => R::Nan,
        "cabs" => R::ComplexModulus,
        "cdiv" => R::ComplexQuotient,
        "native_recip" | "native_rcp" => R::Native(F::Reciprocal),
        _ if let Some(name) = name.strip_prefix("native_") => R::Native(of_one(name)?),
        _ if let Some(function) = of_one(name) => R::OfOne(function),
        _ if let Some(function) = complex(name) => R::Complex(function),
        _ => rounded_arithmetic(name)?,
    })
}

fn of_one(name: &str) -> Option<Function> {
    use Function::*;
    Some(match name {
        "acos" => Acos,
        "acosh" => Acosh,
        "acospi" => AcosPi,
        "asin" => Asin,
        "asinh" => Asinh,
        "asinpi" => AsinPi,
        "atan" => Atan,
        "atanh" => Atanh,
        "atanpi" => AtanPi,
        "cbrt" => Cbrt,
        "cos" => Cos,
        "cosh" => Cosh,
        "cospi" => CosPi,
        "erf" => Erf,
        "erfc" => Erfc,
        "erfcinv" => Erfcinv,
        "erfcx" => Erfcx,
        "erfinv" => Erfinv,
        "exp" => Exp,
        "exp10" => Exp10,
        "exp2" => Exp2,
        "expm1" => Expm1,
        "i0" => I0,
        "i1" => I1,
        "ilogb" => Ilogb,
        "j0" => J0,
        "j1" => J1,
        "lgamma" => LogGamma,
        "log" => Log,
        "log10" => Log10,
        "log1p" => Log1p,
        "log2" => Log2,
        "logb" => Logb,
        "ncdf" => NormalCdf,
        "ncdfinv" => NormalQuantile,
        "pred" => NextDown,
        "rcbrt" => Rcbrt,
        "round" => Round,
        "rsqrt" => Rsqrt,
        "sin" => Sin,
        "sinh" => Sinh,
        "sinpi" => SinPi,
        "sqrt" => Sqrt,
        "succ" => NextUp,
        "tan" => Tan,
        "tanh" => Tanh,
        "tanpi" => TanPi,
        "tgamma" => Gamma,
        "y0" => Y0,
        "y1" => Y1,
        _ => return None,
    })
}

fn complex(name: &str) -> Option<ComplexFunction> {
    use ComplexFunction::*;
    Some(match name {
        "cacos" => Acos,
        "cacosh" => Acosh,
        "casin" => Asin,
        "casinh" => Asinh,
        "catan" => Atan,
        "catanh" => Atanh,
        "ccos" => Cos,
        "ccosh" => Cosh,
        "cexp" => Exp,
        "clog" => Log,
        "csin" => Sin,
        "csinh" => Sinh,
        "csqrt" => Sqrt,
        "ctan" => Tan,
        "ctanh" => Tanh,
        _ => return None,
    })
}
