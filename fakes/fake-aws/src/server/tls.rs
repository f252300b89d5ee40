//! A certificate for AWS's host names, from an authority whose key is thrown away at once.

use std::sync::Arc;

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer};
use tokio_rustls::TlsAcceptor;

/// The certificate covers every name directly under these.
const DOMAINS: [&str; 3] =
    ["amazonaws.com", "us-east-1.amazonaws.com", "pricing.us-east-1.amazonaws.com"];

pub fn covers(host: &str) -> bool {
    host.split_once('.').is_some_and(|(_, domain)| DOMAINS.contains(&domain))
}

pub struct Tls {
    pub acceptor: TlsAcceptor,
    pub ca_pem: String,
}

impl Tls {
    pub fn generate() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Plumbline fake AWS authority");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut leaf = CertificateParams::new(DOMAINS.map(|domain| format!("*.{domain}")))?;
        leaf.distinguished_name.push(DnType::CommonName, "Plumbline fake AWS");
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let chain = vec![leaf.signed_by(&key, &authority)?.der().clone()];

        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        Ok(Self { acceptor: Arc::new(config).into(), ca_pem: authority.pem() })
    }
}
