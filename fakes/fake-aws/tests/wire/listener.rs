use std::sync::Arc;

use futures::StreamExt;
use plumbline_fake_aws::{
    Extension, FakeAws,
    wire::{Answer, Call, Xml},
};
use plumbline_fixtures::poll_until;
use plumbline_history::CallOutcome;
use reqwest::{Certificate, Client, Proxy};
use tokio::net::TcpStream;

use crate::client::{Aws, TIMEOUT, send, signed, with_form};

/// A client that sends everything to the fake's listener, and trusts only the fake.
fn proxied(aws: &Aws) -> Client {
    let ca = Certificate::from_pem(aws.fake.ca_pem().as_bytes()).unwrap();
    let proxy = Proxy::all(aws.fake.endpoint()).unwrap();
    Client::builder().proxy(proxy).tls_certs_only([ca]).timeout(TIMEOUT).build().unwrap()
}

#[tokio::test]
async fn the_proxy_answers_for_the_hosts_of_aws() {
    let aws = Aws::start().await;
    for host in ["ec2.us-east-1", "ec2.eu-west-1", "iam", "api.pricing.us-east-1"] {
        let request = signed(proxied(&aws).post(format!("https://{host}.amazonaws.com/")), "ec2");
        let reply = send(with_form(request, "DescribeVpcs", "")).await;
        assert_eq!(reply.one("vpcId"), "vpc-00000000000000001");
    }
}

#[tokio::test]
async fn the_proxy_forwards_to_no_other_host() {
    let (aws, other) = (Aws::start().await, std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}/", other.local_addr().unwrap());
    assert!(proxied(&aws).get(url).send().await.is_err());
    assert!(aws.fake.unimplemented().await.contains("127.0.0.1"));
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

#[tokio::test]
async fn what_is_not_implemented_is_refused_recorded_and_reported() {
    for (service, action, parameters, named) in [
        ("ec2", "CreateVolume", "", "the action CreateVolume"),
        ("ec2", "DescribeInstances", "Filter.1.Name=kernel-id", "the filter kernel-id"),
        ("ec2", "TerminateInstances", "Force=true", "the parameter Force"),
        ("ec2", "CreateFleet", "Type=maintain", "any type but instant"),
        ("iam", "DeleteRole", "", "the action DeleteRole"),
        ("rds", "DescribeDBInstances", "", "the service rds"),
    ] {
        let aws = Aws::start().await;
        let reply = send(aws.form(service, action, parameters)).await;
        assert_eq!(reply.code(), "NotImplementedByFake");
        let what = aws.fake.unimplemented().await;
        assert!(what.contains(named), "{what}");
        assert_eq!(aws.calls(action)[0].outcome, CallOutcome::Unimplemented { what });
    }
}

#[tokio::test]
async fn an_extension_is_asked_first_and_can_call_the_fake() {
    struct Renamed;
    impl Extension for Renamed {
        fn answer(&self, call: &Call, aws: &FakeAws) -> Option<Answer> {
            match call.action.as_str() {
                "ListNetworks" => Some(aws.call(&Call::form("ec2", "DescribeVpcs", &[]))),
                "DescribeVpcs" => Some(Ok(Xml::new().text("vpcId", "replaced").into())),
                _ => None,
            }
        }
    }
    let aws = Aws::start().await;
    aws.fake.extend(Arc::new(Renamed));
    assert_eq!(aws.ec2("DescribeVpcs", "").await.one("vpcId"), "replaced");
    assert_eq!(aws.ec2("ListNetworks", "").await.one("vpcId"), "vpc-00000000000000001");
    assert_eq!(aws.ec2("DescribeSubnets", "").await.status, 200);
}

#[tokio::test]
async fn dropping_the_last_clone_ends_connections_and_streams() {
    let aws = Aws::start().await;
    let connection = TcpStream::connect(aws.fake.address()).await.unwrap();
    let mut machines = aws.fake.machines();
    aws.ec2("DescribeVpcs", "").await;
    drop(aws);
    assert!(machines.next().await.is_none());
    let is_closed = async || Ok(matches!(connection.try_read(&mut [0]), Ok(0)));
    poll_until("the connection to close", is_closed).await.unwrap();
}
