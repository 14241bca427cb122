//! Splits RTF into groups, control words and bytes of text.

pub enum Token<'a> {
    Open,
    Close,
    /// A control word or symbol, with its number.
    Word(&'a str, Option<i32>),
    /// In the code page of the font.
    Byte(u8),
}

pub struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn take_while(&mut self, test: impl Fn(usize, u8) -> bool) -> &'a str {
        let count = self.0.iter().enumerate().take_while(|&(at, &byte)| test(at, byte)).count();
        str::from_utf8(self.take(count)).unwrap_or_default()
    }

    fn control(&mut self) -> Option<Token<'a>> {
        let word = self.take_while(|_, byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            return Some(match self.take(1) {
                b"'" => Token::Byte(
                    u8::from_str_radix(str::from_utf8(self.take(2)).unwrap_or("3f"), 16)
                        .unwrap_or(b'?'),
                ),
                &[byte @ (b'\\' | b'{' | b'}')] => Token::Byte(byte),
                b"\n" | b"\r" => Token::Word("par", None),
                b"" => return None,
                symbol => Token::Word(str::from_utf8(symbol).unwrap_or_default(), None),
            });
        }
        let is_negative = matches!(self.0, [b'-', b'0'..=b'9', ..]);
        let number = self
            .take_while(|at, byte| byte.is_ascii_digit() || at == 0 && is_negative)
            .parse::<i32>()
            .ok();
        self.take_while(|at, byte| at == 0 && byte == b' ');
        if word == "bin" {
            self.take(number.unwrap_or(0).max(0) as usize);
        }
        Some(Token::Word(word, number))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|_, byte| matches!(byte, b'\r' | b'\n' | 0));
        match *self.take(1).first()? {
            b'{' => Some(Token::Open),
            b'}' => Some(Token::Close),
            b'\\' => self.control(),
            byte => Some(Token::Byte(byte)),
        }
    }
}
