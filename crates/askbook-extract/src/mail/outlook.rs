//! Outlook's own form of a saved mail, as msg_parser reads it.

use anyhow::{Result, anyhow};
use msg_parser::{Outlook, Person};

use super::quoting::unwrapped;
use super::{DEEPEST, Mail, person};
use crate::archive::DAMAGED;
use crate::{html, plain};

impl Mail {
    pub(super) fn add_msg(&mut self, bytes: &[u8]) -> Result<()> {
        self.add_outlook(Outlook::from_slice(bytes).map_err(|_| anyhow!(DAMAGED))?, 0)
    }

    fn add_outlook(&mut self, message: Outlook, forwards: usize) -> Result<()> {
        // Within Exchange, an address is a path in its directory.
        let named =
            |one: &Person| person(&one.name, if one.email.contains('@') { &one.email } else { "" });
        let people = |all: &[Person]| Vec::from_iter(all.iter().map(named)).join(", ");
        self.header("Subject", &message.subject);
        self.header("From", &people(std::slice::from_ref(&message.sender)));
        self.header("To", &people(&message.to));
        self.header("Cc", &people(&message.cc));
        self.header("Date", &message.client_submit_time);
        let before = self.builder.count();
        if message.html.contains('<') {
            html::read_page(&mut self.builder, &message.html, None)?;
        }
        if self.builder.count() == before {
            plain::add(&mut self.builder, &unwrapped(&message.body, false, false), false);
        }
        for attachment in message.attachments {
            match attachment.as_message() {
                Some(Ok(forwarded)) if forwards < DEEPEST => {
                    self.add_outlook(forwarded, forwards + 1)?
                }
                Some(_) => self.builder.omit("attachment"),
                None => {
                    let name = [attachment.long_file_name, attachment.file_name]
                        .into_iter()
                        .find(|name| !name.is_empty());
                    self.attachments
                        .push((name.unwrap_or(attachment.display_name), attachment.payload_bytes));
                }
            }
        }
        Ok(())
    }
}
