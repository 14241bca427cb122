//! BIFF, the stream of records in an XLS. Each is a type, a length and data.
//!
//! The names and offsets here and in the reader are those of the specification, MS-XLS. Whatever
//! lies past the end of its record is `None`.

use encoding_rs::Encoding;

pub const BOF: u16 = 0x809;
pub const EOF: u16 = 0x0A;
const CONTINUE: u16 = 0x3C;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub kind: u16,
    pub data: &'a [u8],
    /// The stream after this record.
    rest: &'a [u8],
}

pub fn records(stream: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::successors(Record::first(stream), |record| Record::first(record.rest))
}

impl<'a> Record<'a> {
    fn first(stream: &'a [u8]) -> Option<Self> {
        let (&[a, b, c, d], after_header) = stream.split_first_chunk()?;
        let (data, rest) = after_header.split_at_checked(u16::from_le_bytes([c, d]).into())?;
        Some(Self { kind: u16::from_le_bytes([a, b]), data, rest })
    }

    pub fn bytes<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.data.get(at..)?.first_chunk().copied()
    }

    /// The 16 bits at this byte.
    pub fn word(self, at: usize) -> Option<u16> {
        self.bytes(at).map(u16::from_le_bytes)
    }

    pub fn strings_from(self, at: usize, charset: Charset) -> Option<Strings<'a>> {
        Some(Strings { unread: Self { data: self.data.get(at..)?, ..self }, charset })
    }
}

/// How a workbook stores its characters.
#[derive(Clone, Copy)]
pub enum Charset {
    /// Since Excel 97: UTF-16, without the high bytes where all are zero.
    Unicode,
    /// Excel 95.
    CodePage(&'static Encoding),
}

/// Reads strings in turn. They may run on into the CONTINUE records that follow.
pub struct Strings<'a> {
    unread: Record<'a>,
    charset: Charset,
}

impl Strings<'_> {
    /// A string after an 8-bit length.
    pub fn short(&mut self) -> Option<String> {
        let length = self.byte()?;
        self.characters(length.into())
    }

    /// A string after a 16-bit length.
    pub fn long(&mut self) -> Option<String> {
        let length = self.word()?;
        self.characters(length.into())
    }

    fn characters(&mut self, length: usize) -> Option<String> {
        match self.charset {
            // Some programs write no flags for an empty string at the end of its record.
            Charset::Unicode if length == 0 && self.unread.data.is_empty() => Some(String::new()),
            Charset::Unicode => self.unicode(length),
            Charset::CodePage(encoding) => {
                let bytes: Vec<u8> = (0..length).map(|_| self.byte()).collect::<Option<_>>()?;
                Some(encoding.decode_without_bom_handling(&bytes).0.into())
            }
        }
    }

    fn unicode(&mut self, length: usize) -> Option<String> {
        const HIGH_BYTES: u8 = 0x01;
        const PHONETICS: u8 = 0x04;
        const FORMAT_RUNS: u8 = 0x08;
        let mut flags = self.byte()?;
        let mut bytes_after = 0u64;
        if flags & FORMAT_RUNS != 0 {
            bytes_after += 4 * u64::from(self.word()?);
        }
        if flags & PHONETICS != 0 {
            bytes_after += u64::from(self.word()?) | u64::from(self.word()?) << 16;
        }
        let mut units = Vec::new();
        while units.len() < length {
            if self.unread.data.is_empty() {
                // Where a record ends among the characters, the next one states their width anew.
                flags = self.byte()?;
            } else if flags & HIGH_BYTES != 0 {
                units.push(self.word()?);
            } else {
                units.push(self.byte()?.into());
            }
        }
        for _ in 0..bytes_after {
            self.byte()?;
        }
        Some(String::from_utf16_lossy(&units))
    }

    fn word(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes([self.byte()?, self.byte()?]))
    }

    fn byte(&mut self) -> Option<u8> {
        while self.unread.data.is_empty() {
            self.unread = Record::first(self.unread.rest).filter(|next| next.kind == CONTINUE)?;
        }
        self.unread.data.split_off_first().copied()
    }
}
