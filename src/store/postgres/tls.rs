//! libpq's `ssl` parameters: whether to encrypt, whom to trust, and the client's own certificate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::{Parameters, describe};
use super::verifier::Verifier;

/// Weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone)]
pub struct Tls {
    mode: Mode,
    /// A PEM file, in place of the system's roots.
    roots: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Tls {
    /// `is_local` says that every server is on this machine.
    pub fn new(parameters: &Parameters, is_local: bool) -> Result<Self> {
        let default = |name: &str| {
            parameters.user_file(&format!(".postgresql/{name}"), name).filter(|path| path.exists())
        };
        let file = |parameter, name| {
            parameters.get(parameter).map(PathBuf::from).or_else(|| default(name))
        };
        let uses_system_roots = parameters.get("sslrootcert") == Some("system");
        let roots = file("sslrootcert", "root.crt").filter(|_| !uses_system_roots);
        let mode = match mode(parameters, uses_system_roots, is_local)? {
            Mode::Require if roots.is_some() => Mode::VerifyCa,
            mode => mode,
        };
        if let Some(list) = default("root.crl").filter(|_| mode >= Mode::VerifyCa) {
            bail!(
                "askbook cannot honour the revocation list {}, so it did not connect. Move it away to connect without it",
                list.display()
            );
        }
        Ok(Self {
            mode,
            roots,
            certificate: file("sslcert", "postgresql.crt"),
            key: file("sslkey", "postgresql.key"),
        })
    }

    /// The second is tried if the server refuses the first.
    pub fn attempts(&self) -> &'static [SslMode] {
        match self.mode {
            Mode::Disable => &[SslMode::Disable],
            Mode::Allow => &[SslMode::Disable, SslMode::Require],
            Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
            _ => &[SslMode::Require],
        }
    }

    pub fn checks_name(&self) -> bool {
        self.mode == Mode::VerifyFull
    }

    /// The files are read for each connection, so that they can be renewed under a server.
    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let certificates = match &self.roots {
            _ if self.mode < Mode::VerifyCa => None,
            Some(path) => Some(read_certificates(path, "sslrootcert")?),
            None => Some(rustls_native_certs::load_native_certs().certs),
        };
        let roots = certificates.map(|certificates| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates);
            roots
        });
        let verifier = Verifier {
            roots,
            // Anyone can get a certificate from a public authority, for some name.
            checks_name: self.checks_name() || self.roots.is_none(),
            provider: provider.clone(),
        };
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.certificate {
            Some(path) => {
                builder.with_client_cert_resolver(Arc::new(self.identity(path, &provider)?))
            }
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    /// rustls's own shortcut for this refuses an X.509 v1 certificate.
    fn identity(&self, certificate: &Path, provider: &CryptoProvider) -> Result<SingleCertAndKey> {
        let chain = read_certificates(certificate, "sslcert")?;
        let path = self.key.as_ref().with_context(|| {
            format!(
                "the certificate {} has no key. Give {}",
                certificate.display(),
                describe("sslkey")
            )
        })?;
        let unusable = || {
            format!(
                "give {} an unencrypted RSA, ECDSA or Ed25519 key in PEM, not {}",
                describe("sslkey"),
                path.display()
            )
        };
        let key = PrivateKeyDer::from_pem_file(path).with_context(unusable)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let metadata = path.metadata()?;
            // Root may share a key with a group.
            let forbidden = if metadata.uid() == 0 { 0o037 } else { 0o077 };
            ensure!(
                metadata.mode() & forbidden == 0,
                "others may read the key {}. Run chmod 600 on it",
                path.display()
            );
        }
        let key = provider.key_provider.load_private_key(key).with_context(unusable)?;
        Ok(CertifiedKey::new(chain, key).into())
    }
}

fn mode(parameters: &Parameters, uses_system_roots: bool, is_local: bool) -> Result<Mode> {
    let modes = [
        ("disable", Mode::Disable),
        ("allow", Mode::Allow),
        ("prefer", Mode::Prefer),
        ("require", Mode::Require),
        ("verify-ca", Mode::VerifyCa),
        ("verify-full", Mode::VerifyFull),
    ];
    // libpq never checks unasked, so whoever can pose as the server gets the documents.
    let default = if uses_system_roots || !is_local { Mode::VerifyFull } else { Mode::Prefer };
    let mode = parameters.choice("sslmode", &modes)?.unwrap_or(default);
    ensure!(
        !uses_system_roots || mode == Mode::VerifyFull,
        "sslrootcert=system needs sslmode=verify-full"
    );
    Ok(mode)
}

fn read_certificates(path: &Path, parameter: &str) -> Result<Vec<CertificateDer<'static>>> {
    let read: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let cause = match read {
        Ok(certificates) if !certificates.is_empty() => return Ok(certificates),
        Ok(_) => "it holds no certificate".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(anyhow!("cannot use {}: {cause}. Give {} a PEM file", path.display(), describe(parameter)))
}
