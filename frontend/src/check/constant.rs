//! Constant expressions beyond the scalars that fold as they are built: vectors, addresses, and the
//! contents of `constant` variables.

use super::{Checker, fold};
use crate::diagnostics::Result;
use crate::limits;
use crate::tree::{Data, ExprId, ExprKind, GlobalId, Initializer, Tree, swizzle_lanes};
use crate::types::{Kind, POINTER_BYTES, Scalar, Space, Type};
use smallvec::{SmallVec, smallvec};

type Lanes = SmallVec<[u64; 4]>;

/// A displacement from a variable, or from null.
type Address = (Option<GlobalId>, u64);

impl Checker<'_> {
    pub fn integer_constant(&mut self, expr: ExprId) -> Result<i128> {
        let value = self.value(expr)?;
        match (
            self.ty(value).scalar(),
            self.evaluator().lanes(value).as_deref(),
        ) {
            (Some(scalar), Some(&[bits])) if scalar.is_signed() => Ok((bits as i64).into()),
            (Some(scalar), Some(&[bits])) if !scalar.is_float() => Ok(bits.into()),
            _ => self.fail(
                self.loc(expr),
                "expression is not an integer constant expression",
            ),
        }
    }

    pub fn is_constant(&self, value: ExprId) -> bool {
        self.evaluator().lanes(value).is_some()
    }

    /// The scalar or sampler that a place in `constant` memory holds.
    pub(super) fn stored_scalar(&self, place: ExprId) -> Option<u64> {
        let ty = self.ty(place);
        (ty.scalar().is_some() || ty.kind == Kind::Sampler)
            .then(|| Some(self.evaluator().load(place)?[0]))?
    }

    pub(super) fn static_data(&mut self, initializer: &Initializer) -> Result<Data> {
        let mut data = Data::default();
        for &(offset, value) in initializer {
            if self.evaluator().write(&mut data, offset, value).is_none() {
                return self.fail(
                    self.loc(value),
                    "initializer element is not a compile-time constant",
                );
            }
        }
        Ok(data)
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            tree: &self.tree,
            depth: 0,
        }
    }
}

#[derive(Clone, Copy)]
struct Evaluator<'a> {
    tree: &'a Tree,
    depth: u32,
}

fn shape(ty: Type) -> (Scalar, u8) {
    (ty.element(), ty.lanes())
}

fn encode(lanes: &[u64], scalar: Scalar) -> SmallVec<[u8; 16]> {
    lanes
        .iter()
        .flat_map(|lane| lane.to_le_bytes().into_iter().take(scalar.bytes() as usize))
        .collect()
}

fn decode(data: &Data, offset: u64, (scalar, lanes): (Scalar, u8)) -> Lanes {
    let bytes = u64::from(scalar.bytes());
    (0..u64::from(lanes))
        .map(|lane| fold::wrap(scalar, data.number(offset + lane * bytes, bytes)))
        .collect()
}

impl<'a> Evaluator<'a> {
    fn deeper(self) -> Option<Self> {
        (self.depth < limits::NESTING).then_some(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    fn write(self, data: &mut Data, offset: u64, value: ExprId) -> Option<()> {
        let expr = self.tree[value];
        let mut addresses = Vec::new();
        match (expr.ty.kind, expr.kind) {
            (Kind::Pointer(_), _) => {
                let (base, displacement) = self.pointer(value)?;
                data.write(offset, &displacement.to_le_bytes());
                addresses.extend(base.map(|base| (offset, base)));
            }
            (Kind::Record(_), ExprKind::Load(place)) => {
                let (source, start, size) = self.contents(place)?;
                data.write(offset, &source.read(start, size).collect::<Vec<_>>());
                let inside = source
                    .addresses
                    .iter()
                    .filter(|(at, _)| (start..start + size).contains(at));
                addresses.extend(inside.map(|&(at, base)| (at - start + offset, base)));
            }
            _ => data.write(offset, &encode(&self.lanes(value)?, shape(expr.ty).0)),
        }
        let at = data.addresses.partition_point(|&(at, _)| at < offset);
        data.addresses.splice(at..at, addresses);
        Some(())
    }

    /// The unchanging data that holds a place, and the place's offset and size in it.
    fn contents(self, place: ExprId) -> Option<(&'a Data, u64, u64)> {
        let (base, offset) = self.address(place)?;
        let global = &self.tree[base?];
        let size = self.tree.types.size(self.tree[place].ty)?;
        let fixed = global.ty.space == Some(Space::Constant) || global.ty.has(Type::CONST);
        let inside = offset.checked_add(size)? <= self.tree.types.size(global.ty)?;
        Some((
            global.data.as_ref().filter(|_| fixed && inside)?,
            offset,
            size,
        ))
    }

    fn load(self, place: ExprId) -> Option<Lanes> {
        let this = self.deeper()?;
        let expr = self.tree[place];
        match expr.kind {
            ExprKind::Swizzle(vector, packed) => {
                let whole = this.load(vector)?;
                swizzle_lanes(packed, expr.ty.lanes())
                    .map(|lane| whole.get(usize::from(lane)).copied())
                    .collect()
            }
            // A `const` vector, or a compound literal, with one initialiser.
            ExprKind::Local(id) | ExprKind::Literal(id) => {
                let fixed = expr.ty.has(Type::CONST) || matches!(expr.kind, ExprKind::Literal(_));
                match self.tree[id].initializer.as_deref()? {
                    &[(0, value)] if fixed && !expr.ty.is_aggregate() => this.lanes(value),
                    _ => None,
                }
            }
            kind if kind.is_place() => {
                let (data, offset, size) = this.contents(place)?;
                let plain = !data
                    .addresses
                    .iter()
                    .any(|&(at, _)| at + POINTER_BYTES > offset && at < offset + size);
                (plain && !expr.ty.is_aggregate()).then(|| decode(data, offset, shape(expr.ty)))
            }
            _ => this.lanes(place),
        }
    }

    fn lanes(self, value: ExprId) -> Option<Lanes> {
        let this = self.deeper()?;
        let expr = self.tree[value];
        let (scalar, count) = shape(expr.ty);
        let shape_of = |operand: ExprId| shape(self.tree[operand].ty);
        let map = |operand, each: &dyn Fn(u64) -> u64| {
            Some(this.lanes(operand)?.into_iter().map(each).collect())
        };
        let zip = |left, right, each: &dyn Fn(u64, u64) -> Option<u64>| {
            this.lanes(left)?
                .into_iter()
                .zip(this.lanes(right)?)
                .map(|(a, b)| each(a, b))
                .collect()
        };
        match expr.kind {
            ExprKind::Constant(bits) => Some(smallvec![bits]),
            _ if expr.ty.is_pointer() => this
                .pointer(value)
                .and_then(|(base, at)| base.is_none().then(|| smallvec![at])),
            _ if expr.ty.is_void() => None,
            ExprKind::Load(place) => this.load(place),
            ExprKind::Convert(operand) => map(operand, &|bits| {
                fold::convert(shape_of(operand).0, scalar, bits)
            }),
            ExprKind::Reinterpret(operand) => {
                let bytes = encode(&this.lanes(operand)?, shape_of(operand).0).to_vec();
                Some(decode(
                    &Data {
                        bytes,
                        addresses: Vec::new(),
                    },
                    0,
                    (scalar, count),
                ))
            }
            ExprKind::Splat(operand) => Some(smallvec![this.lanes(operand)?[0]; count.into()]),
            ExprKind::Vector(parts) => {
                self.tree[parts]
                    .iter()
                    .try_fold(Lanes::new(), |mut lanes, &part| {
                        lanes.extend(this.lanes(part)?);
                        Some(lanes)
                    })
            }
            ExprKind::Negate(operand) => map(operand, &|bits| fold::negate(scalar, bits)),
            ExprKind::Complement(operand) => map(operand, &|bits| fold::wrap(scalar, !bits)),
            ExprKind::Not(operand) => map(operand, &|bits| bits ^ 1),
            ExprKind::Binary(op, left, right) | ExprKind::Contracted(op, left, right) => {
                zip(left, right, &|a, b| fold::binary(op, scalar, a, b))
            }
            ExprKind::Compare(comparison, left, right) => {
                let truth = if count == 1 { 1 } else { u64::MAX };
                zip(left, right, &|a, b| {
                    Some(truth * u64::from(fold::compare(comparison, shape_of(left).0, a, b)))
                })
            }
            ExprKind::And(left, right) => this.lanes(left).and_then(|a| {
                if a[0] == 0 {
                    Some(a)
                } else {
                    this.lanes(right)
                }
            }),
            ExprKind::Or(left, right) => this.lanes(left).and_then(|a| {
                if a[0] != 0 {
                    Some(a)
                } else {
                    this.lanes(right)
                }
            }),
            ExprKind::Choose(test, yes, no) => {
                this.lanes(if this.lanes(test)?[0] != 0 { yes } else { no })
            }
            ExprKind::Select(test, yes, no) => {
                let yes = this.lanes(yes)?;
                let no = this.lanes(no)?;
                let chosen = |(lane, mask): (usize, u64)| {
                    if mask >> (scalar.bits() - 1) != 0 {
                        yes[lane]
                    } else {
                        no[lane]
                    }
                };
                Some(
                    this.lanes(test)?
                        .into_iter()
                        .enumerate()
                        .map(chosen)
                        .collect(),
                )
            }
            _ => None,
        }
    }

    fn pointer(self, value: ExprId) -> Option<Address> {
        let this = self.deeper()?;
        let expr = self.tree[value];
        match expr.kind {
            ExprKind::Constant(bits) => Some((None, bits)),
            ExprKind::Address(place) => this.address(place),
            ExprKind::Convert(operand) if self.tree[operand].ty.is_pointer() => {
                this.pointer(operand)
            }
            ExprKind::Convert(operand) => Some((None, this.lanes(operand)?[0])),
            ExprKind::Offset(pointer, count) => this.step(
                this.pointer(pointer)?,
                count,
                self.tree.types.pointee(expr.ty)?,
            ),
            ExprKind::Choose(test, yes, no) => {
                this.pointer(if this.lanes(test)?[0] != 0 { yes } else { no })
            }
            ExprKind::Load(place) => {
                let (data, offset, _) = this.contents(place)?;
                let base = data
                    .addresses
                    .iter()
                    .find(|&&(at, _)| at == offset)
                    .map(|&(_, base)| base);
                Some((base, data.number(offset, POINTER_BYTES)))
            }
            _ => None,
        }
    }

    fn address(self, place: ExprId) -> Option<Address> {
        let this = self.deeper()?;
        let expr = self.tree[place];
        match expr.kind {
            ExprKind::Global(id) if expr.ty.space != Some(Space::Local) => Some((Some(id), 0)),
            ExprKind::Deref(pointer) => this.pointer(pointer),
            ExprKind::Member(whole, offset) => this
                .address(whole)
                .map(|(base, at)| (base, at.wrapping_add(offset))),
            ExprKind::Element(array, index) => this.step(this.address(array)?, index, expr.ty),
            _ => None,
        }
    }

    fn step(self, (base, at): Address, count: ExprId, element: Type) -> Option<Address> {
        let bytes = self.lanes(count)?[0].wrapping_mul(self.tree.types.size(element).unwrap_or(1));
        Some((base, at.wrapping_add(bytes)))
    }
}
