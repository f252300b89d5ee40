use anyhow::Context;
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams};
use plumbline_history::{Script, keys};
use serde_json::Value;

use crate::{Resource, Result, Stop, World};

/// Any Kubernetes object of the scenario.
#[derive(Clone)]
pub struct Object<'w> {
    pub(crate) world: &'w World,
    resource: Resource,
    name: String,
}

impl World {
    /// Creates an object, labelled as the scenario's. A cluster-wide one needs a [`World::scoped`] name.
    pub async fn create(&self, manifest: Value) -> Result<Object<'_>> {
        let kind = manifest["kind"].as_str().unwrap_or_default().to_owned();
        let created = self.try_create(manifest).await?;
        Ok(created.map_err(|refusal| anyhow::anyhow!("cannot create a {kind}: {refusal}"))?)
    }

    /// As [`World::create`], giving the API server's words if it finds the object invalid.
    pub async fn try_create(
        &self,
        mut manifest: Value,
    ) -> Result<std::result::Result<Object<'_>, String>> {
        let resource = Resource::of(&manifest, self.scope())?;
        manifest["metadata"]["labels"][keys::SCOPE] = self.scope().name.as_str().into();
        let name = manifest["metadata"]["name"].as_str().context("a manifest has no name")?;
        let request =
            resource.request().create(&PostParams::default(), serde_json::to_vec(&manifest)?)?;
        match self.client.request::<Value>(request).await {
            Ok(_) => Ok(Ok(self.object(resource, name))),
            Err(kube::Error::Api(status)) if status.code == 422 => Ok(Err(status.message)),
            Err(error) => {
                Err(anyhow::Error::from(error).context(format!("cannot create {name}")).into())
            }
        }
    }

    pub fn object(&self, resource: Resource, name: &str) -> Object<'_> {
        let name = name.rsplit('/').next().unwrap_or(name).to_owned();
        Object { world: self, resource, name }
    }
}

impl Object<'_> {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole object, for the fields that a history leaves out.
    pub async fn get(&self) -> Result<Value> {
        self.send("read", self.resource.request().get(&self.name, &GetParams::default())?).await
    }

    pub async fn patch(&self, patch: Value) -> Result {
        let request = self.resource.request().patch(
            &self.name,
            &PatchParams::default(),
            &Patch::Merge(patch),
        )?;
        self.send("change", request).await.map(drop)
    }

    pub async fn patch_if_present(&self, patch: Value) -> Result {
        match self.patch(patch).await {
            Err(Stop::Failed(error)) if matches!(error.downcast_ref(), Some(kube::Error::Api(it)) if it.code == 404) => {
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub async fn edit(&self, edit: impl Fn(&mut Value)) -> Result {
        self.replace(edit, |body| {
            self.resource.request().replace(&self.name, &PostParams::default(), body)
        })
        .await
    }

    pub async fn edit_status(&self, edit: impl Fn(&mut Value)) -> Result {
        let params = PostParams::default();
        self.replace(
            |object| edit(&mut object["status"]),
            |body| self.resource.request().replace_subresource("status", &self.name, &params, body),
        )
        .await
    }

    /// An object that is already gone counts as deleted.
    pub async fn delete(&self) -> Result {
        self.delete_with(&DeleteParams::background()).await
    }

    /// The object stays until all that it owns is gone.
    pub async fn delete_in_foreground(&self) -> Result {
        self.delete_with(&DeleteParams::foreground()).await
    }

    async fn delete_with(&self, params: &DeleteParams) -> Result {
        if let Some(kind) = self.resource.recorded_as {
            let name = match &self.resource.namespace {
                Some(namespace) => format!("{namespace}/{}", self.name),
                None => self.name.clone(),
            };
            self.world.record(Script::Delete { kind, name });
        }
        let request = self.resource.request().delete(&self.name, params)?;
        match self.world.client.request::<Value>(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            answer => {
                Ok(answer.map(drop).with_context(|| format!("cannot delete {}", self.name))?)
            }
        }
    }

    /// Reads, edits and writes, starting over when someone else wrote in between.
    async fn replace(
        &self,
        edit: impl Fn(&mut Value),
        request: impl Fn(
            Vec<u8>,
        )
            -> std::result::Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result {
        loop {
            let mut object = self.get().await?;
            edit(&mut object);
            match self.world.client.request::<Value>(request(serde_json::to_vec(&object)?)?).await {
                Err(kube::Error::Api(status)) if status.code == 409 => {}
                answer => {
                    return Ok(answer
                        .map(drop)
                        .with_context(|| format!("cannot change {}", self.name))?);
                }
            }
        }
    }

    async fn send(&self, verb: &str, request: http::Request<Vec<u8>>) -> Result<Value> {
        let answer = self.world.client.request(request).await;
        Ok(answer.with_context(|| format!("cannot {verb} {}", self.name))?)
    }
}
