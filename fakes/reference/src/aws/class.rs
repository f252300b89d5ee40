//! What a node class selects and owns.

use anyhow::Result;
use plumbline_history::keys;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{
    client::{Aws, ignore_error},
    form::Form,
};
use crate::model::{
    Image, Labels, Requirement, SecurityGroup, SelectorTerm, Subnet, kubernetes_architecture,
};

const ALIAS: &str = "al2023@latest";

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct ImageInfo {
    image_id: String,
    architecture: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GetParameter {
    parameter: Parameter,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Parameter {
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TemplateInfo {
    launch_template_name: String,
}

impl Aws {
    pub async fn subnets(&self, terms: &[SelectorTerm]) -> Result<Vec<Subnet>> {
        self.select("DescribeSubnets", "subnet-id", terms).await
    }

    pub async fn security_groups(&self, terms: &[SelectorTerm]) -> Result<Vec<SecurityGroup>> {
        self.select("DescribeSecurityGroups", "group-id", terms).await
    }

    /// The only alias that selects anything is `al2023@latest`.
    pub async fn images(&self, terms: &[SelectorTerm], kubernetes: &str) -> Result<Vec<Image>> {
        let mut terms = terms.to_vec();
        if terms.iter().any(|term| term.alias.as_deref() == Some(ALIAS)) {
            for architecture in ["x86_64", "arm64"] {
                let id = self.recommended_image(kubernetes, architecture).await?;
                terms.push(SelectorTerm { id, ..SelectorTerm::default() });
            }
        }
        let found: Vec<ImageInfo> = self.select("DescribeImages", "image-id", &terms).await?;
        let image = |info: ImageInfo| {
            let architecture = kubernetes_architecture(&info.architecture);
            let requirements = vec![Requirement::one_of(keys::ARCHITECTURE, [architecture])];
            Image { id: info.image_id, requirements }
        };
        Ok(found.into_iter().map(image).collect())
    }

    async fn recommended_image(
        &self,
        kubernetes: &str,
        architecture: &str,
    ) -> Result<Option<String>> {
        let name = format!(
            "/aws/service/eks/optimized-ami/{kubernetes}/amazon-linux-2023/{architecture}/standard/recommended/image_id"
        );
        let answer =
            self.post_json::<GetParameter>("ssm", "GetParameter", json!({"Name": name})).await;
        Ok(ignore_error(answer, "ParameterNotFound")?.map(|it| it.parameter.value))
    }

    async fn select<T: DeserializeOwned + PartialEq>(
        &self,
        action: &str,
        id_filter: &str,
        terms: &[SelectorTerm],
    ) -> Result<Vec<T>> {
        let mut selected = Vec::new();
        for term in terms {
            let form = match &term.id {
                Some(id) => Form::default().filter(id_filter, [id]),
                None if term.tags.is_empty() => continue,
                None => Form::default().tag_filters(&term.tags),
            };
            let mut found: Vec<T> = self.describe(action, form).await?;
            found.retain(|it| !selected.contains(it));
            selected.extend(found);
        }
        Ok(selected)
    }

    pub async fn ensure_instance_profile(
        &self,
        name: &str,
        path: &str,
        role: &str,
        tags: &Labels,
    ) -> Result<()> {
        let profile = Form::of("InstanceProfileName", name);
        let create = profile.clone().with("Path", path).tags("Tags.member", tags);
        ignore_error(self.iam("CreateInstanceProfile", create).await, "EntityAlreadyExists")?;
        // A profile holds one role, so a full one is ours from an earlier attempt.
        let added = self.iam("AddRoleToInstanceProfile", profile.with("RoleName", role)).await;
        ignore_error(added, "LimitExceeded").map(drop)
    }

    pub async fn delete_instance_profile(&self, name: &str, role: &str) -> Result<()> {
        let profile = Form::of("InstanceProfileName", name);
        let remove = profile.clone().with("RoleName", role);
        ignore_error(self.iam("RemoveRoleFromInstanceProfile", remove).await, "NoSuchEntity")?;
        ignore_error(self.iam("DeleteInstanceProfile", profile).await, "NoSuchEntity").map(drop)
    }

    pub async fn delete_launch_templates(&self, tags: &Labels) -> Result<()> {
        let tagged = Form::default().tag_filters(tags);
        for found in self.describe::<TemplateInfo>("DescribeLaunchTemplates", tagged).await? {
            let form = Form::of("LaunchTemplateName", found.launch_template_name);
            ignore_error(self.ec2("DeleteLaunchTemplate", form).await, "NotFound")?;
        }
        Ok(())
    }
}
