//! Reads `__attribute__`. None reaches a compiler as written, since some would run code on the host.

use super::Parser;
use crate::check::Attributes;
use crate::error::Result;
use crate::lex::TokenKind;
use crate::limits;
use crate::limits::SUB_GROUP_ITEMS;
use crate::tree::Unroll;

impl Parser<'_, '_> {
    pub(super) fn at_attribute(&self) -> bool {
        self.specifier(self.peek()) == Some("attribute")
    }

    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Result<()> {
        while self.at_attribute() {
            if self.check.is_cuda() && self.cuda_attribute(found)? {
                continue;
            }
            self.bump();
            self.expect("(")?;
            self.expect("(")?;
            while !self.eat(")") {
                if !self.eat(",") {
                    self.nested(|parser| parser.attribute(found))?;
                }
            }
            self.expect(")")?;
        }
        Ok(())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Result<()> {
        if self.token().kind != TokenKind::Word {
            return Err(self.expected("an attribute"));
        }
        match self.bump().text.trim_matches('_') {
            "packed" => found.packed = true,
            "may_alias" => found.may_alias = true,
            "noinline" => found.inlining = Some("noinline"),
            "always_inline" => found.inlining = Some("always_inline"),
            // Compilers differ in what this means alone.
            "aligned" if self.peek() != "(" => found.aligned = found.aligned.max(16),
            "aligned" => {
                let [bytes] = self.attribute_numbers()?;
                if !bytes.is_power_of_two() || u64::from(bytes) > limits::ALIGNMENT {
                    let limit = limits::ALIGNMENT;
                    return Err(
                        self.error(format!("an alignment must be a power of two up to {limit}"))
                    );
                }
                found.aligned = found.aligned.max(bytes as u16);
            }
            "reqd_work_group_size" => found.required_block = Some(self.attribute_numbers()?),
            "reqd_sub_group_size" | "intel_reqd_sub_group_size" => {
                let [width] = self.attribute_numbers()?;
                if !width.is_power_of_two() || width > SUB_GROUP_ITEMS {
                    return Err(self.error(format!(
                        "a sub-group's width must be a power of two up to {SUB_GROUP_ITEMS}; items that are \
                         further apart need local memory and `barrier`"
                    )));
                }
                found.required_sub_group = Some(width);
            }
            "work_group_size_hint" => _ = self.attribute_numbers::<3>()?,
            "vec_type_hint" => {
                self.expect("(")?;
                self.type_name()?;
                self.expect(")")?;
            }
            "overloadable" => found.overloadable = true,
            "ext_vector_type" => match self.attribute_numbers()? {
                [lanes @ (2 | 3 | 4 | 8 | 16)] => found.lanes = Some(lanes as u8),
                _ => return Err(self.error("a vector has 2, 3, 4, 8 or 16 lanes")),
            },
            "opencl_unroll_hint" if self.peek() == "(" => {
                let [count] = self.attribute_numbers()?;
                found.unroll = Some(Unroll::By(count.min(65534) as u16));
            }
            "opencl_unroll_hint" => found.unroll = Some(Unroll::Fully),
            hint if is_hint(hint) => self.pass_operands(),
            other => return Err(self.error(format!("the attribute `{other}` is not supported"))),
        }
        Ok(())
    }

    /// Passes the brackets that come next, if any do.
    fn pass_operands(&mut self) {
        let mut depth = usize::from(self.eat("("));
        while depth > 0 && self.token().kind != TokenKind::End {
            match self.bump().text {
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
        }
    }

    fn attribute_numbers<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut numbers = [0; N];
        for (index, number) in numbers.iter_mut().enumerate() {
            self.expect(if index == 0 { "(" } else { "," })?;
            let value = u32::try_from(self.integer_constant("an attribute's argument")?).ok();
            let positive = value.filter(|&value| value > 0);
            *number =
                positive.ok_or_else(|| self.error("an attribute's argument must be positive"))?;
        }
        self.expect(")")?;
        Ok(numbers)
    }
}

/// Whether an attribute changes no result.
fn is_hint(name: &str) -> bool {
    const HINTS: &str = "align_value artificial cold const convergent deprecated fallthrough flatten \
        hot internal_linkage malloc max_global_work_dim max_work_group_size nodebug noduplicate \
        nonnull noreturn nosvm nothrow num_compute_units num_simd_work_items optnone pure unused \
        used visibility warn_unused_result weak";
    HINTS.split(' ').any(|hint| hint == name)
        || ["amdgpu_", "xcl_"].iter().any(|vendor| name.starts_with(vendor))
}
