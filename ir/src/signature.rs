//! The operand and result types that each operation allows.

use crate::{
    Access, Atomic, Function, Group, Image, Inst, Lane, Matrix, Op, Opaque, Shape, Space, Type,
};
use Type::{Bool, F16, F32, I32, I64, Void};
use smallvec::SmallVec;

pub fn well_typed(func: &Function, inst: &Inst) -> bool {
    let args: SmallVec<[Type; 9]> = inst.args.iter().map(|&arg| func[arg].ty).collect();
    let ty = inst.ty;
    if let Some((_, shape)) = inst.op.pure() {
        return pure(inst.op, shape, &args, ty);
    }
    match (inst.op, &args[..]) {
        // Vulkan cannot choose between images or samplers.
        (Op::Param, []) => ty.bits() > 0 || is_matrix(ty),
        (Op::Call(_), _) => ty == Void && args.iter().all(|arg| arg.bits() > 0),
        (Op::Compose, _) => {
            ty.is_vector()
                && args.len() as u32 == ty.lanes()
                && args.iter().all(|&arg| arg == ty.lane())
        }
        (Op::Extract(lane), &[from]) if from.is_vector() => {
            lane < from.lanes() && ty == from.lane()
        }
        (Op::Extract(_), [_]) => matches!(func[inst.args[0]].op, Op::Call(_)),
        (Op::Load(access), &[address]) => moves(access, address, ty),
        (Op::Store(access), &[address, stored]) => moves(access, address, stored) && ty == Void,
        (Op::Atomic(op, space), &[address, I32, I32, ref operands @ ..]) => {
            address == address_type(space) && atomic(op, operands, ty)
        }
        (Op::Barrier, [I32, I32, I32]) | (Op::Fence, [I32, I32]) => ty == Void,
        (Op::Clock, [I32]) => ty == Type::Vector(Lane::I32, 2),
        (Op::Group(op), _) => group(op, &args, ty),
        (Op::Matrix(op), _) => matrix(op, &args, ty),
        (Op::MatrixLoad(space), &[address, I32, I32]) => {
            address == address_type(space) && is_matrix(ty)
        }
        (Op::MatrixStore(space), &[address, I32, I32, stored]) => {
            address == address_type(space) && is_matrix(stored) && ty == Void
        }
        // An image or sampler is a number until `lower_images` has given it a binding.
        (Op::Image(op), [I32 | Type::Opaque(Opaque::Image), rest @ ..]) => image(op, rest, ty),
        _ => false,
    }
}

fn pure(op: Op, shape: Shape, args: &[Type], ty: Type) -> bool {
    let all_alike = |count: usize| args.len() == count && args.iter().all(|&arg| arg == ty);
    match (shape, args) {
        (Shape::Int(count), _) => all_alike(count) && integer(op, ty),
        (Shape::Float(count), _) => all_alike(count) && ty.is_float(),
        (Shape::Compare, &[a, b]) => {
            let of_floats = matches!(op, Op::FEq | Op::FNe | Op::FLt | Op::FLe);
            let fits = if of_floats { a.is_float() } else { a.is_int() };
            ty == Bool && a == b && fits && !a.is_vector()
        }
        (Shape::Convert, &[from]) => converts(op, from, ty),
        (Shape::Pack, &[a, b]) => a == b && converts(Op::High, ty, a),
        (Shape::Select, &[Bool, a, b]) => a == ty && b == ty && ty.bits() > 0 && !ty.is_vector(),
        _ => false,
    }
}

fn integer(op: Op, ty: Type) -> bool {
    match op {
        Op::And | Op::Or | Op::Xor if ty == Bool => true,
        // Vulkan has these for words alone.
        Op::PopCount | Op::FindMsb | Op::FindLsb | Op::BitReverse => ty == I32,
        Op::SDot | Op::UDot | Op::SUDot => ty == I32,
        _ => ty.is_int() && !ty.is_vector(),
    }
}

fn converts(op: Op, from: Type, to: Type) -> bool {
    if op == Op::Bitcast {
        return from.bits() == to.bits() && to.bits() >= 8;
    }
    let integers = from.is_int() && to.is_int();
    let fits = match op {
        Op::ZExt | Op::SExt => (integers || from == Bool && to.is_int()) && from.bits() < to.bits(),
        Op::Trunc => integers && from.bits() > to.bits(),
        Op::High => integers && from.bits() == 2 * to.bits(),
        Op::FConvert => from.is_float() && to.is_float(),
        Op::FToS | Op::FToU => from.is_float() && to.is_int(),
        Op::SToF | Op::UToF => from.is_int() && to.is_float(),
        Op::HalfBits => (from, to) == (F16, I32),
        Op::BitsHalf => (from, to) == (I32, F16),
        Op::PackHalf => (from, to) == (F32, I32),
        Op::UnpackHalf => (from, to) == (I32, F32),
        _ => false,
    };
    fits && !from.is_vector() && !to.is_vector()
}

fn address_type(space: Space) -> Type {
    match space {
        Space::Array(_) => I32,
        _ => I64,
    }
}

fn moves(access: Access, address: Type, moved: Type) -> bool {
    let fits = match access.narrow {
        Some(narrow) => matches!(narrow, Type::I8 | Type::I16) && moved == I32,
        None => moved.bits() >= 8,
    };
    fits && address == address_type(access.space)
}

fn atomic(op: Atomic, operands: &[Type], ty: Type) -> bool {
    let is_word = |ty: Type| matches!(ty, Type::I16 | I32 | I64);
    match op {
        Atomic::Load => is_word(ty) && operands.is_empty(),
        Atomic::Store => ty == Void && matches!(*operands, [stored] if is_word(stored)),
        Atomic::CompareExchange => is_word(ty) && operands == [ty, ty],
        _ => is_word(ty) && operands == [ty],
    }
}

fn group(op: Group, args: &[Type], ty: Type) -> bool {
    match (op, args) {
        (Group::All, [Bool]) => ty == Bool,
        (Group::Ballot, [Bool]) => ty == Type::Vector(Lane::I32, 4),
        (Group::First, [I32]) | (Group::Shuffle, [I32, I32]) => ty == I32,
        (Group::Arithmetic, &[I32, I32, number, I32]) => {
            ty == number && ty.bits() >= 32 && !ty.is_vector()
        }
        _ => false,
    }
}

fn is_matrix(ty: Type) -> bool {
    ty.as_matrix().is_some()
}

fn matrix(op: Matrix, args: &[Type], ty: Type) -> bool {
    let holds = |whole: Type, part: Type| {
        whole
            .as_matrix()
            .is_some_and(|whole| whole.scalar() == part)
    };
    match (op, args) {
        (Matrix::Handle | Matrix::Length, &[whole]) => is_matrix(whole) && ty == I32,
        (Matrix::Of, [I32]) => is_matrix(ty),
        (Matrix::Splat, &[part]) => holds(ty, part),
        (Matrix::Extract, &[whole, I32]) => holds(whole, ty),
        (Matrix::Insert, &[whole, I32, part]) => holds(whole, part) && ty == whole,
        (Matrix::Each, &[I32, only]) => is_matrix(only) && is_matrix(ty),
        (Matrix::Each, &[I32, left, right]) => is_matrix(ty) && left == ty && right == ty,
        (Matrix::Product, &[I32, a, b, c]) => [a, b, c, ty].into_iter().all(is_matrix),
        _ => false,
    }
}

/// `args` are those after the image.
fn image(op: Image, args: &[Type], ty: Type) -> bool {
    let is_texel = |ty: Type| matches!(ty, Type::Vector(Lane::I32 | Lane::F32, 4));
    match (op, args) {
        (Image::Query, [I32]) => ty == I32,
        (Image::Fetch, [I32, I32, I32, I32]) => is_texel(ty),
        (Image::Sample, [I32 | Type::Opaque(Opaque::Sampler), F32, F32, F32, F32]) => is_texel(ty),
        (Image::Write, &[I32, I32, I32, texel, I32]) => is_texel(texel) && ty == Void,
        _ => false,
    }
}
