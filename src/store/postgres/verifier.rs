//! Checks the server's certificate.
//!
//! rustls keeps to the web's rules. PostgreSQL's own manual makes certificates that break them:
//! self-signed, or X.509 v1, with the host only in the Common Name. These are accepted as libpq
//! accepts them, but only on the word of the user's own roots, and never of the system's.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use webpki::RawPublicKeyEntity;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, NameConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

#[derive(Debug)]
pub struct Verifier {
    /// Without them, nothing is checked.
    pub roots: Option<Roots>,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
pub struct Roots {
    store: RootCertStore,
    /// The same roots, if they are the user's own.
    own: Vec<Certificate>,
}

impl Roots {
    pub fn system() -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Self { store, own: Vec::new() }
    }

    pub fn own(certificates: Vec<CertificateDer<'static>>) -> Self {
        let own = certificates.iter().filter_map(|der| parse(der).ok()).collect();
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates);
        Self { store, own }
    }
}

impl Verifier {
    fn verify_issuer(
        &self,
        roots: &Roots,
        server: &CertificateDer,
        between: &[CertificateDer],
        now: UnixTime,
    ) -> Result<(), Error> {
        if let Ok(certificate) = parse(server) {
            let fields = &certificate.tbs_certificate;
            if fields.subject == fields.issuer && roots.own.contains(&certificate) {
                return verify_dates(&certificate, now);
            }
            if fields.version == Version::V1 {
                let is_issuer = |root: &&Certificate| self.has_issued(root, &certificate);
                let mut issuers = roots.own.iter().filter(is_issuer);
                if !issuers.any(|root| verify_dates(root, now).is_ok()) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                return verify_dates(&certificate, now);
            }
        }
        let (server, algorithms) = (ParsedCertificate::try_from(server)?, self.algorithms.all);
        verify_server_cert_signed_by_trust_anchor(&server, &roots.store, between, now, algorithms)
    }

    fn has_issued(&self, root: &Certificate, certificate: &Certificate) -> bool {
        let fields = &root.tbs_certificate;
        let is_authority = match fields.get::<BasicConstraints>() {
            Ok(Some((_, constraints))) => constraints.ca,
            _ => fields.version == Version::V1 && fields.subject == fields.issuer,
        };
        let (Ok(key), Ok(signed), Ok(named), Some(signature)) = (
            fields.subject_public_key_info.to_der(),
            certificate.tbs_certificate.to_der(),
            certificate.signature_algorithm.to_der(),
            certificate.signature.as_bytes(),
        ) else {
            return false;
        };
        // rustls has an algorithm's identifier without its enclosing sequence.
        let algorithms = self.algorithms.all.iter();
        let algorithms = algorithms.filter(|known| named.ends_with(&known.signature_alg_id()));
        is_authority
            && !limits_names(root)
            && fields.subject == certificate.tbs_certificate.issuer
            && is_signed(&key.into(), algorithms, &signed, signature)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer,
        between: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            self.verify_issuer(roots, server, between, now)?;
            if self.checks_name {
                verify_name(roots, server, between, host)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        if is_signed(&public_key(certificate)?, algorithms, message, signed.signature()) {
            return Ok(HandshakeSignatureValid::assertion());
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(certificate)?;
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(der: &CertificateDer) -> Result<Certificate, Error> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding.into())
}

/// Of a certificate of any version.
fn public_key(der: &CertificateDer) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    if let Ok(certificate) = ParsedCertificate::try_from(der) {
        return Ok(certificate.subject_public_key_info());
    }
    let key = parse(der)?.tbs_certificate.subject_public_key_info.to_der();
    Ok(key.map_err(|_| CertificateError::BadEncoding)?.into())
}

fn is_signed<'a>(
    key: &SubjectPublicKeyInfoDer,
    mut algorithms: impl Iterator<Item = &'a &'static dyn SignatureVerificationAlgorithm>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    RawPublicKeyEntity::try_from(key).is_ok_and(|key| {
        algorithms.any(|&algorithm| key.verify_signature(algorithm, message, signature).is_ok())
    })
}

fn verify_dates(certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired.into());
    }
    Ok(())
}

fn verify_name(
    roots: &Roots,
    server: &CertificateDer,
    between: &[CertificateDer],
    host: &ServerName,
) -> Result<(), Error> {
    // rustls applies an authority's name constraints only to alternative names.
    let may_use_common_name = !roots.own.is_empty()
        && roots.store.roots.iter().all(|root| root.name_constraints.is_none())
        && between.iter().all(|der| parse(der).is_ok_and(|issuer| !limits_names(&issuer)));
    if may_use_common_name && parse(server).is_ok_and(|server| common_name_matches(&server, host)) {
        return Ok(());
    }
    let server =
        ParsedCertificate::try_from(server).map_err(|_| CertificateError::NotValidForName)?;
    verify_server_name(&server, host)
}

fn limits_names(authority: &Certificate) -> bool {
    !matches!(authority.tbs_certificate.get::<NameConstraints>(), Ok(None))
}

/// The Common Name counts only if there is no alternative name of the host's own kind.
fn common_name_matches(certificate: &Certificate, host: &ServerName) -> bool {
    let fields = &certificate.tbs_certificate;
    let is_address = matches!(host, ServerName::IpAddress(_));
    let is_of_hosts_kind = |name: &GeneralName| match name {
        GeneralName::IpAddress(_) => is_address,
        GeneralName::DnsName(_) => !is_address,
        _ => false,
    };
    let is_overruled = match fields.get::<SubjectAltName>() {
        Ok(names) => names.is_some_and(|(_, names)| names.0.iter().any(is_of_hosts_kind)),
        Err(_) => true,
    };
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let name = attributes.find(|attribute| attribute.oid == COMMON_NAME);
    let name = name.and_then(|name| std::str::from_utf8(name.value.value()).ok());
    !is_overruled && name.is_some_and(|name| name_matches(name, &host.to_str()))
}

/// A leading `*` stands for one label.
fn name_matches(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, hosts_domain))) => domain.eq_ignore_ascii_case(hosts_domain),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_covers_one_label() {
        let hosts = ["DB.example.org", "a.db.example.org", "example.org", "db.example.org.test"];
        assert_eq!(
            hosts.map(|host| name_matches("*.example.org", host)),
            [true, false, false, false]
        );
    }
}
