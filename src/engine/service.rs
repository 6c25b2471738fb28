//! The engine as a service: it runs until it is told to drain, fires triggers, and takes calls from other threads.

use std::sync::mpsc::{Receiver, Sender, SyncSender, channel};

use anyhow::{Context, Result};

use super::triggers::Triggers;
use super::{Engine, Message, now};
use crate::store::Millis;

const CLEAN_EVERY: Millis = 3_600_000;
/// A deploy changes many jobs in a row, and their triggers are read again only this often.
const RELOAD_EVERY: Millis = 100;

type Call = Box<dyn FnOnce(&mut Service) + Send>;

pub struct Service<'a> {
    pub engine: Engine<'a>,
    pub triggers: Triggers,
    /// Once set, runs go on only while one of them has a task under way.
    pub is_draining: bool,
    calls: Receiver<Call>,
    handle: Handle,
}

/// Reaches the service from any thread.
#[derive(Clone)]
pub struct Handle {
    calls: Sender<Call>,
    engine: Sender<Message>,
}

impl Handle {
    pub fn tell(&self, call: impl FnOnce(&mut Service) + Send + 'static) {
        self.calls.send(Box::new(call)).ok();
        self.engine.send(Message::Nudge).ok();
    }

    pub fn ask<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Service) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = channel();
        self.tell(move |service| drop(reply.send(call(service))));
        answer.recv().context("the server is stopping")?
    }
}

impl<'a> Service<'a> {
    /// Takes up the runs that the last service on this state folder left.
    pub fn new(mut engine: Engine<'a>) -> Result<Service<'a>> {
        engine.resume()?;
        let (sender, calls) = channel();
        let handle = Handle { calls: sender, engine: engine.outbox.clone() };
        Ok(Service { engine, triggers: Triggers::default(), is_draining: false, calls, handle })
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Brings the triggers up to date with what is deployed.
    pub fn refresh_triggers(&mut self) -> Result<()> {
        self.triggers
            .reload(self.engine.store, now())
            .inspect_err(|_| self.engine.was_woken = true)?;
        self.triggers.tick(&mut self.engine, &self.handle, now());
        Ok(())
    }

    /// `couriers` are woken whenever there may be a notice to send.
    pub fn run(mut self, couriers: &[SyncSender<()>]) -> Result<()> {
        let (mut cleaned_at, mut reloaded_at, mut reload_at) = (0, 0, Some(0));
        loop {
            for call in self.calls.try_iter().collect::<Vec<_>>() {
                call(&mut self);
            }
            self.engine.is_admitting = !self.is_draining;
            self.engine.settle()?;
            let (time, was_woken) = (now(), std::mem::take(&mut self.engine.was_woken));
            if was_woken || !std::mem::take(&mut self.engine.ended).is_empty() {
                self.triggers.on_run_end(time);
            }
            reload_at = reload_at.or(was_woken.then_some(reloaded_at + RELOAD_EVERY));
            if !self.is_draining {
                if reload_at.take_if(|due| *due <= time).is_some() {
                    self.triggers.reload(self.engine.store, time)?;
                    reloaded_at = time;
                }
                self.triggers.tick(&mut self.engine, &self.handle, time);
            }
            if time - cleaned_at >= CLEAN_EVERY {
                self.engine.forget_old_runs(None)?;
                cleaned_at = time;
            }
            if self.engine.has_notices.take() || was_woken {
                couriers.iter().for_each(|courier| courier.try_send(()).unwrap_or_default());
            }
            if self.is_draining && self.engine.is_settled() && self.engine.working.is_empty() {
                return Ok(());
            }
            self.engine.receive(
                self.triggers
                    .next_due()
                    .into_iter()
                    .chain(reload_at)
                    .min()
                    .filter(|_| !self.is_draining),
            )?;
        }
    }
}
