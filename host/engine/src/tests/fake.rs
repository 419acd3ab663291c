//! A worker in memory, whose kernels are Rust functions.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use kernjob_devices::Driver;
use kernjob_protocol::*;

/// The work of one work-item of `k(global const int *x, global int *z, int n)`: what it writes to `z`, and where.
pub(super) type Body = fn(id: isize, n: i32, x: i32) -> Option<(isize, i32)>;

#[derive(Clone)]
pub(super) struct Fake {
    pub body: Body,
    /// How many arguments have been sent, and how many launches.
    pub counts: Arc<Mutex<(usize, usize)>>,
}

impl Driver for Fake {
    fn open(&self, _: &DeviceInfo) -> Result<Box<dyn Transport>, WorkerError> {
        let (memory, views, arguments, replies) = Default::default();
        Ok(Box::new(Worker {
            fake: self.clone(),
            next: 0,
            size: 0,
            memory,
            views,
            arguments,
            replies,
        }))
    }
}

struct Worker {
    fake: Fake,
    next: u64,
    size: usize,
    memory: HashMap<Id, Vec<u8>>,
    views: HashMap<Id, (Id, usize)>,
    arguments: HashMap<u32, Argument>,
    replies: VecDeque<Reply>,
}

impl Worker {
    fn bytes(&mut self, buffer: Id, offset: usize, len: usize) -> &mut [u8] {
        &mut self.memory.get_mut(&buffer).unwrap()[offset..][..len]
    }

    fn element(&mut self, argument: u32, index: isize) -> &mut [u8; 4] {
        let Argument::Object(view) = self.arguments[&argument] else { panic!("it is a buffer") };
        let (root, start) = self.views[&view];
        self.bytes(root, start.strict_add_signed(4 * index), 4).try_into().unwrap()
    }

    fn launch(&mut self) {
        self.fake.counts.lock().unwrap().1 += 1;
        let Argument::Bytes(n) = &self.arguments[&2] else { panic!("it is a value") };
        let n = i32::from_le_bytes(n[..].try_into().unwrap());
        for id in 0..self.size as isize {
            let x = i32::from_le_bytes(*self.element(0, id));
            if let Some((index, value)) = (self.fake.body)(id, n, x) {
                *self.element(1, index) = value.to_le_bytes();
            }
        }
    }
}

fn built() -> Built {
    let parameter = |name: &str, type_name: &str, space, is_const| {
        Some(Parameter {
            name: name.into(),
            type_name: type_name.into(),
            space,
            is_const,
            access: None,
        })
    };
    let global = Some(Space::Global);
    let parameters = vec![
        parameter("x", "int*", global, true),
        parameter("z", "int*", global, false),
        parameter("n", "int", None, false),
    ];
    Built {
        log: String::new(),
        kernels: vec![Kernel { name: "k".into(), parameters, ..Kernel::default() }],
        has_state: false,
    }
}

impl Transport for Worker {
    fn new_id(&mut self) -> Id {
        self.next += 1;
        Id(self.next)
    }

    fn set_deadline(&mut self, deadline: Instant) -> Instant {
        deadline
    }

    fn send(&mut self, request: &Request) -> Result<(), WorkerError> {
        let mut reply = Reply::Done;
        match *request {
            Request::Build { .. } => reply = Reply::Built(Ok(built())),
            Request::Allocate { id, size } => _ = self.memory.insert(id, vec![0; size]),
            Request::View { id, root, offset, .. } => _ = self.views.insert(id, (root, offset)),
            Request::Write { buffer, offset, ref bytes } => {
                self.bytes(buffer, offset, bytes.len()).copy_from_slice(bytes)
            }
            Request::Fill { buffer, offset, len, byte } => {
                self.bytes(buffer, offset, len).fill(byte)
            }
            Request::Read { buffer, offset, len } => {
                reply = Reply::Bytes(self.bytes(buffer, offset, len).to_vec().into())
            }
            Request::Argument { index, ref value, .. } => {
                self.fake.counts.lock().unwrap().0 += 1;
                self.arguments.insert(index, value.clone());
            }
            Request::Start { ref range, .. } | Request::Launch { ref range, .. } => {
                self.size = range.global[0];
                self.launch();
            }
            Request::Relaunch(_) => self.launch(),
            _ => {}
        }
        self.replies.extend(request.has_reply().then_some(reply));
        Ok(())
    }

    fn flush(&mut self) -> Result<(), WorkerError> {
        Ok(())
    }

    fn receive(&mut self) -> Result<Reply, WorkerError> {
        self.replies.pop_front().ok_or(WorkerError::TimedOut)
    }

    fn upload(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        _: usize,
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<(), WorkerError> {
        fill(0, self.bytes(buffer, bytes.start, bytes.len()));
        Ok(())
    }

    fn download(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        _: usize,
        take: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<(), WorkerError> {
        take(0, self.bytes(buffer, bytes.start, bytes.len()));
        Ok(())
    }

    fn take_output(&mut self) -> Vec<u8> {
        Vec::new()
    }
}
