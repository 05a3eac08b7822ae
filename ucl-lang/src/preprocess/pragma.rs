//! Reads `#pragma` and `_Pragma`. Those that affect code become tokens for the parser.

use super::Preprocessor;
use crate::error::Result;
use crate::lex::{self, Place, Token, TokenKind};
use crate::{limits, literal};

/// Followed by its count, which may be empty, in brackets.
pub(crate) const UNROLL: &str = "#pragma unroll";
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
            ["nounroll"] => {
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
            ["pack" | "push_macro" | "pop_macro", ..] | ["clang", "fp", ..] => {
                let message = format!("`#pragma {}` is not supported", lex::spell(tokens));
                let advice =
                    if words[0] == "pack" { "; use `__attribute__((packed))`" } else { "" };
                return Err(self.report.error(place, message + advice));
            }
            _ => {
                let message = format!("`#pragma {}` is ignored", lex::spell(tokens));
                return self.report.warn(place, &message);
            }
        };
        self.push_front(&[Token::new(TokenKind::Pragma, text, place)]);
        Ok(())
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
