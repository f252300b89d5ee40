use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimePrinter};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use plumbline_observe::cluster_time;

#[tokio::test]
async fn the_time_is_the_servers_whichever_way_this_machines_is_off() {
    for skew in [-7, 7].map(SignedDuration::from_hours) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let client = kube::Config::new(url.parse().unwrap()).try_into().unwrap();
        let theirs = Timestamp::now() + skew;
        let serve = async {
            let (mut stream, _) = listener.accept().await.unwrap();
            assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
            let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&theirs).unwrap();
            let reply = format!("HTTP/1.1 204 -\r\ndate: {date}\r\n\r\n");
            stream.write_all(reply.as_bytes()).await.unwrap();
        };
        let (time, ()) = tokio::join!(cluster_time(&client), serve);
        assert!(time.unwrap().duration_since(theirs).abs() <= SignedDuration::from_millis(500));
    }
}
