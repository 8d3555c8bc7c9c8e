//! A UDP socket on 127.0.0.1 that holds datagrams back, so that peers have to guess.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use ggrs::{Message, NonBlockingSocket};

/// The socket that comes with `ggrs` listens on every interface.
pub struct Loopback {
    socket: UdpSocket,
    /// What each of the latest polls has received, oldest first.
    on_the_way: VecDeque<Vec<(SocketAddr, Message)>>,
}

impl Loopback {
    /// A socket on a free port that delivers each datagram `lag` polls late, and its address.
    pub fn bind(lag: usize) -> io::Result<(Self, SocketAddr)> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let (address, on_the_way) = (socket.local_addr()?, vec![Vec::new(); lag].into());
        Ok((Self { socket, on_the_way }, address))
    }
}

impl NonBlockingSocket<SocketAddr> for Loopback {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        // What cannot be sent is as good as lost, and `ggrs` sends it again.
        if let Ok(bytes) = serde_json::to_vec(message) {
            _ = self.socket.send_to(&bytes, to);
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut buffer, mut received) = ([0; 4096], Vec::new());
        while let Ok((len, from)) = self.socket.recv_from(&mut buffer) {
            received.extend(serde_json::from_slice(&buffer[..len]).map(|it| (from, it)));
        }
        self.on_the_way.push_back(received);
        self.on_the_way.pop_front().unwrap_or_default()
    }
}
