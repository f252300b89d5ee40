use crate::client::Aws;

#[tokio::test]
async fn a_profile_holds_one_role_and_is_deleted_only_when_empty() {
    let aws = Aws::start().await;
    let (profile, with_role) = ("InstanceProfileName=p", "InstanceProfileName=p&RoleName=spare");
    for (action, parameters, error) in [
        ("GetInstanceProfile", profile, "NoSuchEntity"),
        ("CreateInstanceProfile", profile, ""),
        ("CreateInstanceProfile", profile, "EntityAlreadyExists"),
        ("AddRoleToInstanceProfile", "InstanceProfileName=p&RoleName=missing", "NoSuchEntity"),
        ("AddRoleToInstanceProfile", with_role, ""),
        ("AddRoleToInstanceProfile", with_role, "LimitExceeded"),
        ("DeleteInstanceProfile", profile, "DeleteConflict"),
        ("RemoveRoleFromInstanceProfile", with_role, ""),
        ("DeleteInstanceProfile", profile, ""),
    ] {
        assert_eq!(aws.iam(action, parameters).await.all("Code").concat(), error, "{action}");
    }
    assert!(aws.fake.instance_profiles().is_empty());
}

#[tokio::test]
async fn profiles_are_listed_by_path_in_pages() {
    let aws = Aws::start().await;
    for (name, path) in [("a", "/k/1/"), ("b", "/other/"), ("c", "/k/2/")] {
        aws.iam("CreateInstanceProfile", &format!("InstanceProfileName={name}&Path={path}")).await;
    }
    let first = aws.iam("ListInstanceProfiles", "PathPrefix=/k/&MaxItems=1").await;
    let rest = format!("PathPrefix=/k/&Marker={}", first.one("Marker"));
    let second = aws.iam("ListInstanceProfiles", &rest).await;
    assert_eq!([&first, &second].map(|page| page.one("InstanceProfileName")), ["a", "c"]);
    assert_eq!(second.one("IsTruncated"), "false");
    assert_eq!(aws.fake.instance_profiles(), ["a", "b", "c"]);
}
