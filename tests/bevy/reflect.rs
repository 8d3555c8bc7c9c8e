//! The components as a scene saves and loads them.

use tierra::bevy::bevy_app::App;
use tierra::bevy::bevy_reflect::serde::TypedReflectSerializer;
use tierra::bevy::bevy_reflect::{PartialReflect, ReflectDeserialize};

use crate::*;

#[test]
fn requests_and_observers_load_and_save_through_the_registry() {
    let mut app = App::new();
    app.add_plugins(TierraPlugin::new(simulation::<Pos>(Sweep::Off).0));
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let mut entity = app.world_mut().spawn_empty();
    let mut load = |name: &str, text: &str| {
        let kind = registry.get_with_short_type_path(name).unwrap();
        let mut reader = serde_json::Deserializer::from_str(text);
        let value = kind
            .data::<ReflectDeserialize>()
            .unwrap()
            .deserialize(&mut reader)?;
        let value: &dyn PartialReflect = value.as_partial_reflect();
        let component = kind.data::<ReflectComponent>().unwrap();
        component.insert(&mut entity, value, &registry);
        serde_json::to_string(&TypedReflectSerializer::new(value, &registry))
    };
    let track = r#"{"key":7,"realm":2,"categories":12}"#;
    let observer = r#"{"realm":1,"full":[3.0,4.0],"reduced":null,"coarse":[8.0,9.0]}"#;
    assert_eq!(load("Track", track).unwrap(), track);
    assert_eq!(load("TierObserver", observer).unwrap(), observer);
    assert!(load("TierObserver", &observer.replace("4.0", "2.0")).is_err());

    let tracking = Tracking::new().key(7).realm(RealmId::new(2)).categories(12);
    assert_eq!(entity.get::<Track>().unwrap().0, tracking);
    let rings = entity.get::<TierObserver>().unwrap().rings;
    assert_eq!(rings.get(Tier::Coarse), Some((8.0, 9.0)));
}
