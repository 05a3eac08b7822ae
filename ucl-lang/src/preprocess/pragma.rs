//! Reads `#pragma` and `_Pragma`. Those that affect code become tokens for the parser.

use super::Preprocessor;
use crate::error::Result;
use crate::input::FP16;
use crate::lex::{self, Place, Token, TokenKind};
use crate::{limits, literal};

/// Followed by its count, which may be empty, in brackets.
pub(crate) const UNROLL: &str = "#pragma unroll";
/// Followed by its operands, in brackets.
pub(crate) const PACK: &str = "#pragma pack";
pub(crate) const CONTRACT_ON: &str = "#pragma OPENCL FP_CONTRACT ON";
pub(crate) const CONTRACT_OFF: &str = "#pragma OPENCL FP_CONTRACT OFF";

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn pragma(&mut self, tokens: &[Token<'a>], place: Place) -> Result<()> {
        if self.is_cuda && self.cuda_pragma(tokens, place) {
            return Ok(());
        }
        let words: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        let text = match words[..] {
            ["once"] => {
                self.once.extend(self.open.last().map(|file| file.identity.clone()));
                return Ok(());
            }
            ["ucl", which @ ("only" | "except"), ref rest @ ..] => {
                if rest.len() > limits::PARAMETERS {
                    let message = format!("this exceeds the limit of {} names", limits::PARAMETERS);
                    return Err(self.report.error(place, message));
                }
                self.report.sights.narrow(place.file, which == "only", rest);
                return Ok(());
            }
            ["unroll", ..] => {
                self.push_bracketed(&tokens[1..], place);
                UNROLL
            }
            ["GCC", "unroll", ..] => {
                self.push_bracketed(&tokens[2..], place);
                UNROLL
            }
            ["clang", "loop", "unroll_count", "(", .., ")"] if !words[4..].contains(&"(") => {
                self.push_front(&tokens[3..]);
                UNROLL
            }
            ["clang", "loop", "unroll", "(", "enable" | "full", ")"] => {
                self.push_bracketed(&[], place);
                UNROLL
            }
            ["pack", "(", .., ")"] => {
                self.push_front(&tokens[1..]);
                PACK
            }
            ["push_macro" | "pop_macro", "(", name, ")"] if tokens[2].kind == TokenKind::String => {
                self.stack_macro(&name[1..name.len() - 1], words[0] == "push_macro");
                return Ok(());
            }
            ["OPENCL", "EXTENSION", FP16, ":", "enable"] => {
                self.has_halves = true;
                return Ok(());
            }
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")"] => {
                self.push_bracketed(&[Token::new(TokenKind::Number, "1", place)], place);
                UNROLL
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => CONTRACT_OFF,
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON" | "DEFAULT"] => CONTRACT_ON,
            ["OPENCL", "EXTENSION", name, ":", "enable"] => {
                if !self.target.has(name) {
                    return self.report.warn(place, &format!("this device lacks `{name}`"));
                }
                self.arena.alloc_str(&format!("#pragma OPENCL EXTENSION {name} : enable"))
            }
            ["OPENCL", "EXTENSION", _, ":", "disable"] | ["GCC" | "clang", "diagnostic", ..] => {
                return Ok(());
            }
            // Hints that only other compilers could use.
            ["clang", "loop", ..]
            | ["GCC", "ivdep" | "novector"]
            | [
                "ivdep" | "simd" | "vector" | "novector" | "unroll_and_jam" | "nounroll_and_jam",
                ..,
            ]
            | ["ii" | "loop_coalesce" | "max_concurrency" | "region" | "endregion", ..] => {
                return Ok(());
            }
            ["pack" | "push_macro" | "pop_macro", ..] | ["clang", "fp", ..] => {
                let message = format!("`#pragma {}` is not supported", lex::spell(tokens));
                return Err(self.report.error(place, message));
            }
            _ => {
                let message = format!("`#pragma {}` is ignored", lex::spell(tokens));
                return self.report.warn(place, &message);
            }
        };
        self.push_front(&[Token::new(TokenKind::Pragma, text, place)]);
        Ok(())
    }

    /// Saves what `name` means, or brings back what was saved last.
    fn stack_macro(&mut self, name: &'a str, is_push: bool) {
        let saved = self.saved_macros.entry(name).or_default();
        if is_push {
            saved.push(self.macros.get(name).cloned());
        } else if let Some(earlier) = saved.pop() {
            self.macros.remove(name);
            self.macros.extend(earlier.map(|it| (name, it)));
        }
    }

    fn push_bracketed(&mut self, tokens: &[Token<'a>], place: Place) {
        let bracket = |text| [Token::new(TokenKind::Punctuator, text, place)];
        self.push_front(&[&bracket("("), tokens, &bracket(")")].concat());
    }

    pub(super) fn pragma_operator(&mut self, place: Place) -> Result<()> {
        let text = match [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?] {
            [Some(open), Some(text), Some(close)]
                if (open.text, text.kind, close.text) == ("(", TokenKind::String, ")") =>
            {
                literal::bytes(text.text)
            }
            _ => Err("`_Pragma` needs one string in brackets".into()),
        };
        let text = text.map_err(|why| self.report.error(place, why))?;
        let tokens = self.tokens_of(&String::from_utf8_lossy(&text), place)?;
        self.pragma(&tokens, place)
    }
}
