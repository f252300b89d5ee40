use anyhow::Result;
use plumbline_tls::ServerCertificate;
use rcgen::KeyPair;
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
        let server = ServerCertificate::generate("control plane", &["127.0.0.1"])?;
        let service_account_key = KeyPair::generate()?;
        Ok(Self {
            ca_pem: server.ca_pem,
            server_certificate_pem: server.certificate.pem(),
            server_key_pem: server.key.serialize_pem(),
            service_account_key_pem: service_account_key.serialize_pem(),
            service_account_public_key_pem: service_account_key.public_key_pem(),
            admin_token: Uuid::new_v4().simple().to_string(),
        })
    }
}
