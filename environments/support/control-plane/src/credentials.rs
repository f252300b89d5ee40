use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use uuid::Uuid;

/// Fresh secrets for one control plane. The keys are P-256, which costs next to nothing to make.
pub(crate) struct Credentials {
    pub ca_pem: String,
    pub server_certificate_pem: String,
    pub server_key_pem: String,
    pub service_account_key_pem: String,
    pub service_account_public_key_pem: String,
    pub admin_token: String,
}

impl Credentials {
    pub fn generate() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Plumbline control plane");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let server_key = KeyPair::generate()?;
        let server = CertificateParams::new(["127.0.0.1".to_owned()])?;
        let service_account_key = KeyPair::generate()?;
        Ok(Self {
            ca_pem: authority.pem(),
            server_certificate_pem: server.signed_by(&server_key, &authority)?.pem(),
            server_key_pem: server_key.serialize_pem(),
            service_account_key_pem: service_account_key.serialize_pem(),
            service_account_public_key_pem: service_account_key.public_key_pem(),
            admin_token: Uuid::new_v4().simple().to_string(),
        })
    }
}
