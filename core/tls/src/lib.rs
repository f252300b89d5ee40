//! Throwaway certificates for Plumbline's local servers.

use std::sync::Arc;

use anyhow::Result;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer};
pub use tokio_rustls::{TlsAcceptor, server::TlsStream};

/// Signed by a CA of its own, whose key is discarded at once. The keys are P-256.
#[doc(hidden)]
pub struct ServerCertificate {
    pub ca_pem: String,
    pub certificate: Certificate,
    pub key: KeyPair,
}

impl ServerCertificate {
    /// `hosts` are DNS names or IP addresses.
    pub fn generate(server: &str, hosts: &[impl ToString]) -> Result<Self> {
        let mut ca = CertificateParams::default();
        ca.distinguished_name.push(DnType::CommonName, format!("Plumbline {server} authority"));
        ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

        let hosts: Vec<_> = hosts.iter().map(ToString::to_string).collect();
        let mut leaf = CertificateParams::new(hosts)?;
        leaf.distinguished_name.push(DnType::CommonName, format!("Plumbline {server}"));
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        Ok(Self { ca_pem: ca.pem(), certificate: leaf.signed_by(&key, &ca)?, key })
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate.der().clone()], key.into())?;
        Ok(Arc::new(config).into())
    }
}
