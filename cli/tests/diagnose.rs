//! The command, against the fake AWS and an API server that holds a few objects.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Command,
};

use plumbline_fake_aws::{FakeAws, Settings};
use plumbline_fault_board::FaultBoard;
use plumbline_history::Recorder;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Fixture {
    aws: FakeAws,
    folder: TempDir,
    _runtime: tokio::runtime::Runtime,
}

impl Fixture {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || serve(&listener));
        let kubeconfig = json!({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": server}}],
            "users": [{"name": "test", "user": {}}],
        });
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();

        let (runtime, recorder) = (tokio::runtime::Runtime::new().unwrap(), Recorder::unsaved());
        let settings = Settings { cluster_endpoint: server, ..Settings::default() };
        let aws = FakeAws::start(settings, recorder.clone(), FaultBoard::new(recorder));
        Self { aws: runtime.block_on(aws).unwrap(), folder, _runtime: runtime }
    }

    /// The exit code, and all that it printed.
    fn diagnose(&self, arguments: &str) -> (i32, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_plumbline"))
            .env_clear()
            .env("KUBECONFIG", self.folder.path().join("kubeconfig"))
            .env("AWS_ENDPOINT_URL", self.aws.endpoint())
            .env("AWS_REGION", self.aws.region())
            .envs([("AWS_ACCESS_KEY_ID", "fake"), ("AWS_SECRET_ACCESS_KEY", "fake")])
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .envs([("AWS_CONFIG_FILE", "/dev/null"), ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")])
            .arg("diagnose")
            .args(arguments.split_whitespace())
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), printed)
    }
}

fn serve(listener: &TcpListener) {
    for mut stream in listener.incoming().flatten() {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
        let (code, body) = object(path.rsplit('/').next().unwrap_or_default());
        let _ = write!(stream, "HTTP/1.1 {code} \r\nconnection: close\r\n\r\n{body}");
    }
}

fn object(name: &str) -> (u16, Value) {
    let refusal = |code: u16| (code, json!({"kind": "Status", "status": "Failure", "code": code}));
    let class = |family: &str, profile: &str| {
        let status = json!({
            "amis": [{"id": "ami-00000000000000301"}],
            "subnets": [{"id": "subnet-00000000000000031"}],
            "securityGroups": [{"id": "sg-00000000000000001"}],
            "instanceProfile": profile,
            "conditions": [{"type": "Ready", "status": "True"}],
        });
        (200, json!({"spec": {"amiFamily": family}, "status": status}))
    };
    let claim = |name: &str, registered: &str| {
        json!({
            "metadata": {"name": name},
            "spec": {"nodeClassRef": {"name": "pinned"}},
            "status": {
                "providerID": "aws:///us-east-1a/i-0123456789abcdef0",
                "conditions": [{"type": "Registered", "status": registered}],
            },
        })
    };
    match name {
        "sound" => class("AL2023", "spare"),
        "pinned" => class("AL2", "spare"),
        "mapped" => class("AL2023", "aws-auth"),
        "nodeclaims" => {
            (200, json!({"items": [claim("joined", "True"), claim("stuck", "Unknown")]}))
        }
        _ if name.starts_with("deployments?") => {
            let pod =
                json!({"containers": [{"env": [{"name": "CLUSTER_NAME", "value": "plumbline"}]}]});
            (200, json!({"items": [{"spec": {"template": {"spec": pod}}}]}))
        }
        "aws-auth" => refusal(403),
        _ => refusal(404),
    }
}

#[test]
#[cfg(not(feature = "aws"))]
fn without_the_sdk_it_says_how_to_get_it() {
    let (code, printed) = Fixture::new().diagnose("");
    assert!(code == 2 && printed.contains("--features aws"), "{printed}");
}

#[test]
#[cfg(feature = "aws")]
fn the_exit_code_tells_sound_from_flawed_from_unchecked_from_misused() {
    let fixture = Fixture::new();
    for (arguments, expected, words) in [
        ("--node-class sound", 0, "no cause found\n"),
        ("--node-class sound --node-class pinned", 1, "Set amiFamily to AL2023"),
        ("--node-class mapped", 3, "role mapping: no permission for GET"),
        ("--node-class nameless", 2, "there is no EC2NodeClass nameless"),
        ("nodeclaim.karpenter.sh/gone", 2, "there is no NodeClaim"),
        ("--cluster other", 2, "No cluster found"),
        ("--context other", 2, "no such context"),
    ] {
        let (code, printed) = fixture.diagnose(arguments);
        assert!(code == expected && printed.contains(words), "{arguments}: {code}\n{printed}");
    }
}

#[test]
#[cfg(feature = "aws")]
fn with_no_name_it_takes_the_claims_that_have_not_joined() {
    let (_, printed) = Fixture::new().diagnose("--format json");
    let document: Value = serde_json::from_str(&printed).unwrap();
    let [diagnosis] = &document["diagnoses"].as_array().unwrap()[..] else { panic!("{printed}") };
    assert_eq!(diagnosis["subject"]["name"], "stuck");
    assert_eq!(diagnosis["unchecked"][0]["why"], "absent");
    assert_eq!((&document["version"], &document["verdict"]), (&json!(1), &json!("inconclusive")));
}

#[test]
#[cfg(feature = "aws")]
fn the_manual_shows_what_it_prints() {
    let (_, printed) = Fixture::new().diagnose("--node-class pinned");
    assert!(
        std::fs::read_to_string("../docs/reference/diagnose.md").unwrap().contains(&printed),
        "{printed}"
    );
}
