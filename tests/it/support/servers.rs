//! Real servers on loopback, which end with the test.

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{Scratch, eventually, repository, tool};

pub struct Server {
    pub port: u16,
    process: Child,
    _folder: Option<tempfile::TempDir>,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    pub fn start(command: &mut Command, port: u16) -> Server {
        let process = command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let server = Server { port, process, _folder: None };
        eventually("the server to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }

    /// One of `tests/servers`, with a certificate that is signed by a new `authority.pem` in the folder.
    pub fn with_tls(script: &str, folder: &Scratch) -> Server {
        let make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        folder
            .shell(&format!("{make} -subj /CN=authority -keyout authority.key -out authority.pem"))
            .expect(0);
        let uses = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        let signed = "-CA authority.pem -CAkey authority.key -keyout server.key -out server.pem";
        folder.shell(&format!("{make} -subj /CN=server {uses} {signed}")).expect(0);
        let (port, script) = (free_port(), repository().join("tests/servers").join(script));
        Server::start(
            folder.program("python").arg(script).args([
                &port.to_string(),
                "server.pem",
                "server.key",
            ]),
            port,
        )
    }

    pub fn s3() -> Server {
        let port = free_port();
        Server::start(
            Command::new(tool("moto_server")).args(["-H", "127.0.0.1", "-p", &port.to_string()]),
            port,
        )
    }

    /// Returns the server and a client of it.
    pub fn postgresql() -> (Server, postgres::Client) {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        // PostgreSQL refuses to run as root.
        let user = rustix::process::getuid().is_root().then_some(65534);
        std::os::unix::fs::chown(folder.path(), user, None).unwrap();
        let program = |name: &str| {
            let debian =
                glob::glob(&format!("/usr/lib/postgresql/*/bin/{name}")).unwrap().flatten().last();
            let mut command = Command::new(debian.unwrap_or(PathBuf::from(name)));
            user.map(|user| command.uid(user));
            command.arg("-D").arg(folder.path()).current_dir(folder.path());
            command
        };
        let made = program("initdb")
            .args(["-U", "test", "-A", "trust", "--no-sync"])
            .output()
            .expect("`tests/run` installs PostgreSQL");
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        let mut server = Server::start(
            program("postgres").args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]),
            port,
        );
        server._folder = Some(folder);
        let connect = || {
            postgres::Client::connect(
                &format!("postgresql://test@127.0.0.1:{port}/postgres"),
                postgres::NoTls,
            )
        };
        eventually("PostgreSQL to start", || connect().is_ok());
        (server, connect().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.process.wait().ok();
    }
}
