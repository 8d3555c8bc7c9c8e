//! The game's own data: how a saver is told of it, and how it becomes bytes and comes back.

use std::any::TypeId;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

use super::wire::{Bytes, Components};
use super::{SaveHost, Saver, Stores};
use crate::host::{AgentStorage, Tracking};
use crate::save::{SaveError, codec};
use crate::sim::RealmId;
use crate::tier::Rings;
use crate::util::ensure;

type Result<T> = std::result::Result<T, SaveError>;
type World<S> = <S as AgentStorage>::World;
type Entity<S> = <S as AgentStorage>::Entity;
type Encoded = Option<Result<Bytes>>;

/// Puts decoded data into a world, given the new entities by their place in the save.
pub(super) type Step<S> = Box<dyn FnOnce(&mut World<S>, &[Entity<S>])>;

type Encode<S> = dyn Fn(&World<S>, Entity<S>) -> Encoded + Send + Sync;
type Decode<S> = dyn Fn(&[(u32, Bytes)]) -> Result<Step<S>> + Send + Sync;

/// The name under which adapters save a request to be tracked.
const REQUESTS: &str = "tierra::Track";
const OBSERVERS: &str = "tierra::TierObserver";

/// One kind of value that an entity can have.
pub(super) struct Column<S: SaveHost> {
    name: String,
    component: TypeId,
    encode: Box<Encode<S>>,
    decode: Box<Decode<S>>,
}

impl<S: SaveHost> Column<S> {
    pub fn holds(&self, component: TypeId) -> bool {
        self.component == component
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_on(&self, world: &S::World, entity: S::Entity) -> bool {
        (self.encode)(world, entity).is_some()
    }

    pub fn encode_all(
        &self,
        world: &S::World,
        entities: &[S::Entity],
    ) -> Result<(String, Vec<(u32, Bytes)>)> {
        let cell = |(at, &entity)| Some((self.encode)(world, entity)?.map(|bytes| (at, bytes)));
        let cells: Result<_> = (0..).zip(entities).filter_map(cell).collect();
        Ok((self.name.clone(), cells.map_err(blame(&self.name))?))
    }
}

/// One kind of reference from an entity to another.
pub(super) struct Link<S: SaveHost> {
    name: String,
    read: fn(&World<S>, Entity<S>) -> Option<Entity<S>>,
    write: fn(&mut World<S>, Entity<S>, Entity<S>),
}

type EncodeGlobal<S> = dyn Fn(&World<S>) -> Encoded + Send + Sync;
type DecodeGlobal<S> = dyn Fn(&Bytes) -> Result<Step<S>> + Send + Sync;

/// A value that belongs to no entity.
pub(super) struct Global<S: SaveHost> {
    name: String,
    encode: Box<EncodeGlobal<S>>,
    decode: Box<DecodeGlobal<S>>,
}

/// A file's data, decoded and checked before anything changes.
pub(super) struct Decoded<S: SaveHost> {
    pub entities: Vec<Step<S>>,
    pub globals: Vec<Step<S>>,
}

/// Also decodes the bytes, since some types can be written and never read.
fn to_bytes<V: Serialize + DeserializeOwned>(value: &V) -> Result<Bytes> {
    let bytes = codec::encode(value, SmallVec::new())?;
    codec::decode::<V>(&bytes).map(|_| Bytes(bytes))
}

/// Adds the name of the value to an error.
fn blame(name: &str) -> impl Fn(SaveError) -> SaveError {
    move |error| match error {
        SaveError::Codec(cause) => SaveError::Codec(format!("{name:?}: {cause}")),
        SaveError::Unreadable(cause) => SaveError::Unreadable(format!("{name:?}: {cause}")),
        other => other,
    }
}

fn find<'a, T>(all: &'a [(String, T)], name: &str) -> Option<&'a T> {
    all.iter().find(|it| it.0 == name).map(|it| &it.1)
}

impl<S: SaveHost> Saver<S> {
    /// Also saves each entity's `C`, under `name`. It takes the place of an earlier one of that name.
    #[must_use]
    pub fn component<C>(self, name: &str) -> Self
    where
        S: Stores<C>,
        C: Serialize + DeserializeOwned + 'static,
    {
        let encode = |world: &World<S>, entity| S::read(world, entity, to_bytes::<C>);
        self.column(name, TypeId::of::<C>(), Box::new(encode), S::insert)
    }

    /// As [`component`](Self::component), for a `C` that is saved as another type: one that lacks
    /// serde's traits, or a tag. `read` gives `None` for an entity that has nothing to save.
    #[must_use]
    pub fn with<C: 'static, V: Serialize + DeserializeOwned + 'static>(
        self,
        name: &str,
        read: impl Fn(&S::World, S::Entity) -> Option<V> + Send + Sync + 'static,
        write: impl Fn(&mut S::World, S::Entity, V) + Send + Sync + 'static,
    ) -> Self {
        let encode = move |world: &World<S>, entity| read(world, entity).as_ref().map(to_bytes);
        self.column(name, TypeId::of::<C>(), Box::new(encode), write)
    }

    /// For [`SaveHost::own_components`]: saves an adapter's request to be tracked, `T`, and its
    /// observer, `O`, as every host does. The functions take each apart and make it again.
    #[must_use]
    pub fn track_and_observer<T: 'static, O: 'static>(
        self,
        tracking: fn(&T) -> Tracking,
        track: fn(Tracking) -> T,
        view: fn(&O) -> (RealmId, Rings),
        observer: fn(RealmId, Rings) -> O,
    ) -> Self
    where
        S: Stores<T> + Stores<O>,
    {
        self.with::<T, _>(
            REQUESTS,
            move |world, entity| S::read(world, entity, tracking),
            move |world, entity, tracking| S::insert(world, entity, track(tracking)),
        )
        .with::<O, _>(
            OBSERVERS,
            move |world, entity| S::read(world, entity, view),
            move |world, entity, (realm, rings)| S::insert(world, entity, observer(realm, rings)),
        )
    }

    /// Also saves a reference from one entity to another, such as a target. It is kept if both
    /// are saved.
    #[must_use]
    pub fn link(
        mut self,
        name: &str,
        read: fn(&S::World, S::Entity) -> Option<S::Entity>,
        write: fn(&mut S::World, S::Entity, S::Entity),
    ) -> Self {
        self.links.retain(|it| it.name != name);
        let name = name.into();
        self.links.push(Link { name, read, write });
        self
    }

    /// Also saves a value that belongs to no entity, such as a resource or a singleton.
    #[must_use]
    pub fn global<V: Serialize + DeserializeOwned + 'static>(
        mut self,
        name: &str,
        read: fn(&S::World) -> Option<V>,
        write: fn(&mut S::World, V),
    ) -> Self {
        self.globals.retain(|it| it.name != name);
        self.globals.push(Global {
            name: name.into(),
            encode: Box::new(move |world| read(world).as_ref().map(to_bytes)),
            decode: Box::new(move |bytes| {
                let value = codec::decode(&bytes.0)?;
                Ok(Box::new(move |world, _| write(world, value)))
            }),
        });
        self
    }

    fn column<V: DeserializeOwned + 'static>(
        mut self,
        name: &str,
        component: TypeId,
        encode: Box<Encode<S>>,
        write: impl Fn(&mut S::World, S::Entity, V) + Send + Sync + 'static,
    ) -> Self {
        let write = Arc::new(write);
        let decode = move |cells: &[(u32, Bytes)]| -> Result<Step<S>> {
            let values = cells
                .iter()
                .map(|(at, bytes)| Ok((*at, codec::decode(&bytes.0)?)));
            let (values, write) = (values.collect::<Result<Vec<_>>>()?, write.clone());
            Ok(Box::new(move |world, entities| {
                for (at, value) in values {
                    write(world, entities[at as usize], value);
                }
            }))
        };
        self.columns.retain(|it| it.name != name);
        self.columns.push(Column {
            name: name.into(),
            component,
            encode,
            decode: Box::new(decode),
        });
        self
    }

    pub(super) fn has_position_in(&self, saved: &Components) -> bool {
        let mut positions = self
            .columns
            .iter()
            .filter(|it| it.holds(S::position_type()));
        positions.any(|it| find(&saved.columns, &it.name).is_some())
    }

    fn requests(&self) -> Option<&Column<S>> {
        self.columns.iter().find(|it| it.name == REQUESTS)
    }

    pub(super) fn encode_requests(
        &self,
        world: &S::World,
        entities: &[S::Entity],
    ) -> Result<Components> {
        let columns = self.requests().map(|it| it.encode_all(world, entities));
        Ok(Components {
            columns: columns.into_iter().collect::<Result<_>>()?,
            ..Components::default()
        })
    }

    pub(super) fn decode_requests(&self, saved: &Components) -> Result<Step<S>> {
        match self.requests().zip(find(&saved.columns, REQUESTS)) {
            Some((column, cells)) => (column.decode)(cells),
            None => Ok(Box::new(|_, _| {})),
        }
    }

    pub(super) fn encode_links(
        &self,
        world: &S::World,
        entities: &[S::Entity],
    ) -> Vec<(String, Vec<[u32; 2]>)> {
        let (mut links, numbered) = (Vec::new(), || (0..).zip(entities));
        let places: HashMap<_, _> = numbered().map(|(at, &it)| (S::to_bits(it), at)).collect();
        for Link { name, read, .. } in &self.links {
            let pair = |(at, &entity)| Some([at, *places.get(&S::to_bits(read(world, entity)?))?]);
            links.push((name.clone(), numbered().filter_map(pair).collect()));
        }
        links
    }

    pub(super) fn encode(&self, world: &S::World, entities: &[S::Entity]) -> Result<Components> {
        let mut saved = Components::default();
        for column in &self.columns {
            saved.columns.push(column.encode_all(world, entities)?);
        }
        saved.links = self.encode_links(world, entities);
        for Global { name, encode, .. } in &self.globals {
            let bytes = encode(world).transpose().map_err(blame(name))?;
            saved.globals.extend(bytes.map(|it| (name.clone(), it)));
        }
        Ok(saved)
    }

    pub(super) fn decode(&self, saved: &Components, entities: usize) -> Result<Decoded<S>> {
        let places = saved
            .columns
            .iter()
            .flat_map(|it| &it.1)
            .map(|cell| &cell.0);
        let mut places = places.chain(saved.links.iter().flat_map(|it| it.1.as_flattened()));
        ensure(
            places.all(|&at| (at as usize) < entities),
            "the game's components",
        )?;

        let (mut entities, mut globals) = (Vec::new(), Vec::new());
        for Column { name, decode, .. } in &self.columns {
            if let Some(cells) = find(&saved.columns, name) {
                entities.push(decode(cells).map_err(blame(name))?);
            }
        }
        for link in &self.links {
            let (pairs, write) = (find(&saved.links, &link.name).cloned(), link.write);
            entities.push(Box::new(move |world, entities| {
                for [from, to] in pairs.into_iter().flatten() {
                    write(world, entities[from as usize], entities[to as usize]);
                }
            }));
        }
        for Global { name, decode, .. } in &self.globals {
            if let Some(bytes) = find(&saved.globals, name) {
                globals.push(decode(bytes).map_err(blame(name))?);
            }
        }
        Ok(Decoded { entities, globals })
    }
}
