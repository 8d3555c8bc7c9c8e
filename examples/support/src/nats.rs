//! A `nats-server` of one's own, for tests and benchmarks.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

/// A server with JetStream that listens on 127.0.0.1 only. It ends with this value, and its
/// temporary store is removed.
#[derive(Debug)]
pub struct NatsServer {
    program: PathBuf,
    folder: PathBuf,
    port: Option<u16>,
    process: Option<Child>,
}

impl NatsServer {
    /// Starts one on a free port, with `config` added to its configuration file. It is `None` if
    /// `nats-server` is not installed.
    pub fn start(config: &str) -> io::Result<Option<Self>> {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        // Debian puts it in a folder that only root has on its path.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
        let name = format!("nats-server{}", env::consts::EXE_SUFFIX);
        let Some(program) = folders.map(|it| it.join(&name)).find(|it| it.is_file()) else {
            return Ok(None);
        };
        let (process, serial) = (std::process::id(), STARTED.fetch_add(1, Relaxed));
        let folder = env::temp_dir().join(format!("tierra-nats-{process}-{serial}"));
        fs::create_dir(&folder)?;
        let mut server = Self {
            program,
            folder,
            port: None,
            process: None,
        };
        fs::write(
            server.folder.join("config"),
            format!("server_name: test\n{config}\n"),
        )?;
        server.restart()?;
        Ok(Some(server))
    }

    /// The address to connect to.
    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port.unwrap_or(0))
    }

    /// Ends the process without warning. The store stays.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill();
            _ = process.wait();
        }
    }

    /// Kills it, and starts it again on the same port and store.
    pub fn restart(&mut self) -> io::Result<()> {
        const LISTENING: &str = "Listening for client connections on 127.0.0.1:";
        self.kill();
        let log = self.folder.join("log");
        fs::write(&log, "")?;
        let port = self.port.map_or("-1".to_owned(), |it| it.to_string());
        let mut command = Command::new(&self.program);
        command.args(["--addr", "127.0.0.1", "--port", &port, "--jetstream"]);
        command.args(["--store_dir", "store", "--log", "log", "--config", "config"]);
        self.process = Some(
            command
                .current_dir(&self.folder)
                .stdin(Stdio::null())
                .spawn()?,
        );
        let started = Instant::now();
        loop {
            let text = fs::read_to_string(&log)?;
            if let Some((_, rest)) = text.split_once(LISTENING)
                && rest.contains("Server is ready")
            {
                self.port = rest.lines().next().and_then(|it| it.trim().parse().ok());
                return Ok(());
            }
            let has_ended = (self.process.iter_mut()).any(|it| !matches!(it.try_wait(), Ok(None)));
            if has_ended || started.elapsed() > Duration::from_secs(120) {
                return Err(io::Error::other(format!(
                    "nats-server did not start:\n{text}"
                )));
            }
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for NatsServer {
    fn drop(&mut self) {
        self.kill();
        _ = fs::remove_dir_all(&self.folder);
    }
}
