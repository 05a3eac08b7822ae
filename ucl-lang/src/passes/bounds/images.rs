//! Tests the writes of images, and the reads that have no sampler to say what lies outside.
//!
//! An OpenCL kernel cannot look into a sampler, so its bits travel beside it, as an extent does.

use super::{Bounds, all, only_if, sequence, ulong, wide};
use crate::constant::Value;
use crate::images::Image;
use crate::tree::{Binary, Expr, ExprKind, Initializer, Rewrite, VariableId};
use crate::types::{Kind, Type};
use crate::{Action, Scalar};

// The values of `sampler_bits` in ucl-core.
const NORMALIZED: u64 = 0x1;
const ADDRESS_MASK: u64 = 0xe;

pub(super) fn is_sampler(ty: &Type<'_>) -> bool {
    matches!(ty.kind, Kind::Opaque("sampler_t"))
}

impl<'a> Bounds<'a, '_> {
    /// Learns the bits of a variable, if it is a sampler.
    pub(super) fn note_sampler(&mut self, id: VariableId, initializer: Option<Initializer<'a>>) {
        if let Some(Initializer::Value(value)) =
            initializer.filter(|_| is_sampler(&self.module[id].ty))
        {
            self.samplers.insert(id, self.sampler_bits(value));
        }
    }

    /// A `ulong` with no effects. A sampler that the kernel takes or computes counts as one with a border.
    pub(super) fn sampler_bits(&self, sampler: &Expr<'a>) -> &'a Expr<'a> {
        match (sampler.kind, sampler.value) {
            (_, Some(Value::Integer(bits))) => ulong(self.at(sampler), bits as u64),
            (ExprKind::Convert(bits), _) => self.sampler_bits(bits),
            (ExprKind::Variable(id), _) if self.samplers.contains_key(&id) => self.samplers[&id],
            _ => ulong(self.at(sampler), ADDRESS_MASK),
        }
    }

    /// Messages name the image as they do an array of rows.
    pub(super) fn texel(
        &mut self,
        call: &'a Expr<'a>,
        old: &[&'a Expr<'a>],
        action: Action,
    ) -> &'a Expr<'a> {
        let (build, mut steps) = (self.at(call), Vec::new());
        let (bits, position) = match (action, old) {
            (Action::Read, [_, sampler, _]) => (self.sampler_bits(sampler), 2),
            _ => (ulong(build, 0), 1),
        };
        let has = |mask| wide(build, bits, Binary::BitAnd, ulong(build, mask));
        let (image, None | Some(Value::Integer(0))) = (old[0], has(ADDRESS_MASK).value) else {
            return self.operands(call);
        };
        let (Some((scalar, _)), Some(Image { axes, .. }), 0) =
            (old[position].ty.number(), Image::of(&image.ty), image.height)
        else {
            return self.operands(call);
        };
        let mut arguments = Vec::from_iter(old.iter().map(|it| self.expression(it)));
        for argument in &mut arguments[position..] {
            *argument = self.settled(argument, &mut steps);
        }
        let (place, mut tests) = (arguments[position], Vec::new());
        for axis in (0..axes).rev() {
            let query =
                ["get_image_width", "get_image_height", "get_image_depth"][usize::from(axis)];
            let size = build.builtin(query, &[image], Scalar::I32);
            let lane = ExprKind::Swizzle(place, build.arena.alloc([axis]));
            let mut index = if axes == 1 { place } else { build.node(lane, scalar.into()) };
            if scalar.is_float() {
                let scale = ExprKind::Conditional(has(NORMALIZED), size, build.int(1));
                let scale = build.convert(build.node(scale, size.ty), scalar);
                let scaled = build.binary(Binary::MultiplyUnfused, index, scale, scalar);
                index = build.builtin("convert_int_sat_rtn", &[scaled], Scalar::I32);
            }
            let name = self.describe(image) + &"[...]".repeat((axes - 1 - axis).into());
            tests.push(self.index_test(action, name, build.convert(index, Scalar::U64), size));
        }
        let test = all(build, tests).map(|inside| match has(ADDRESS_MASK) {
            mode if mode.value.is_some() => inside,
            mode => build.binary(Binary::Or, mode, inside, Scalar::I32),
        });
        sequence(build, steps, only_if(build, test, call.on_operands(build.arena, &arguments)))
    }
}
