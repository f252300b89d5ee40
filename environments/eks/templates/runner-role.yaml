AWSTemplateFormatVersion: "2010-09-09"
Description: The role that GitHub Actions assumes to run Plumbline on EKS. Deploy it once per account.

Parameters:
  Repository:
    Type: String
    Description: >-
      The GitHub repository whose workflows run Plumbline, as OWNER@ID/NAME@ID. A plain OWNER/NAME serves
      only one that was not created, renamed or moved after 2026-07-15.
    AllowedPattern: ^[\w.-]+(@\d+/[\w.-]+@\d+|/[\w.-]+)$
    ConstraintDescription: must look like octo-org@123456/karpenter@456789
  Branch:
    Type: String
    Description: The only branch whose workflows may assume the role.
    Default: main
  ProviderArn:
    Type: String
    Description: The account's OIDC provider for GitHub. Leave it empty to create one.
    Default: ""

Conditions:
  CreatesProvider: !Equals [!Ref ProviderArn, ""]

Resources:
  Provider:
    Type: AWS::IAM::OIDCProvider
    Condition: CreatesProvider
    Properties:
      Url: https://token.actions.githubusercontent.com
      ClientIdList: [sts.amazonaws.com]

  # The runner creates roles. Without a boundary on them, it could make itself an administrator.
  Boundary:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: The most that a role of a Plumbline cluster may do.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: RunACluster
            Effect: Allow
            Action:
              - arc-zonal-shift:GetManagedResource
              - autoscaling:Describe*
              - ec2:*
              - ec2messages:*
              - ecr:BatchGetImage
              - ecr:GetAuthorizationToken
              - ecr:GetDownloadUrlForLayer
              - eks-auth:AssumeRoleForPodIdentity
              - eks:DescribeCluster
              - elasticloadbalancing:Describe*
              - iam:GetInstanceProfile
              - iam:ListInstanceProfiles
              - kms:DescribeKey
              - pricing:GetProducts
              - ssm:UpdateInstanceInformation
              - ssmmessages:*
            Resource: "*"
          - Sid: UseWhatIsNamedForARun
            Effect: Allow
            Action:
              - iam:AddRoleToInstanceProfile
              - iam:CreateInstanceProfile
              - iam:DeleteInstanceProfile
              - iam:PassRole
              - iam:RemoveRoleFromInstanceProfile
              - iam:TagInstanceProfile
              - sqs:DeleteMessage
              - sqs:GetQueueUrl
              - sqs:ReceiveMessage
              - ssm:GetParameter
            Resource:
              - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/*plumbline-*
              - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/plumbline-*
              - !Sub arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:plumbline-*
              - !Sub arn:${AWS::Partition}:ssm:*::parameter/aws/service/*

  Runner:
    Type: AWS::IAM::Role
    Properties:
      # The name must not match role/plumbline-*, which this role may change.
      RoleName: github-plumbline-runner
      MaxSessionDuration: 21600
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Federated: !If [CreatesProvider, !Ref Provider, !Ref ProviderArn]
            Action: sts:AssumeRoleWithWebIdentity
            Condition:
              StringEquals:
                token.actions.githubusercontent.com:aud: sts.amazonaws.com
                # An older repository's tokens carry no ids. One that takes its name over always gets them.
                token.actions.githubusercontent.com:sub:
                  - !Sub repo:${Repository}:ref:refs/heads/${Branch}
                  - !Sub
                    - repo:${Owner}/${Name}:ref:refs/heads/${Branch}
                    - Owner: !Select [0, !Split ["@", !Select [0, !Split [/, !Ref Repository]]]]
                      Name: !Select [0, !Split ["@", !Select [1, !Split [/, !Ref Repository]]]]
      Policies:
        - PolicyName: plumbline
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: Read
                Effect: Allow
                Action:
                  - cloudformation:DescribeStacks
                  - cloudformation:ListStacks
                  - ec2:Describe*
                  - ec2:GetConsoleOutput
                  - ec2:GetEbsDefaultKmsKeyId
                  - ec2:GetEbsEncryptionByDefault
                  - eks:Describe*
                  - eks:List*
                  - fis:GetExperiment
                  - fis:ListExperiments
                  - fis:ListExperimentTemplates
                  - iam:GetInstanceProfile
                  - iam:GetRole
                  - iam:ListAttachedRolePolicies
                  - iam:ListInstanceProfiles
                  - iam:ListRoles
                  - kms:DescribeKey
                  - kms:GetKeyPolicy
                  - servicequotas:GetAWSDefaultServiceQuota
                  - servicequotas:GetServiceQuota
                  - sqs:ListQueues
                Resource: "*"
              - Sid: ManageWhatIsNamedForARun
                Effect: Allow
                Action:
                  - cloudformation:CreateStack
                  - cloudformation:DeleteStack
                  - cloudformation:DescribeStackEvents
                  - cloudformation:TagResource
                  - eks:*
                  - events:*
                  - sqs:*
                Resource:
                  - !Sub arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/plumbline-*
                  - !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:access-entry/plumbline-*
                  - !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:addon/plumbline-*
                  - !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/plumbline-*
                  - !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:nodegroup/plumbline-*
                  - !Sub arn:${AWS::Partition}:eks:*:${AWS::AccountId}:podidentityassociation/plumbline-*
                  - !Sub arn:${AWS::Partition}:events:*:${AWS::AccountId}:rule/plumbline-*
                  - !Sub arn:${AWS::Partition}:sqs:*:${AWS::AccountId}:plumbline-*
              # CloudFormation tags a network's parts after it makes them, so no tag can bound these.
              - Sid: BuildAndRemoveANetworkAndItsCluster
                Effect: Allow
                Action:
                  - ec2:AssociateRouteTable
                  - ec2:AttachInternetGateway
                  - ec2:CreateInternetGateway
                  - ec2:CreateLaunchTemplate
                  - ec2:CreateRoute
                  - ec2:CreateRouteTable
                  - ec2:CreateSubnet
                  - ec2:CreateTags
                  - ec2:CreateVpc
                  - ec2:DeleteInternetGateway
                  - ec2:DeleteLaunchTemplate
                  - ec2:DeleteNetworkInterface
                  - ec2:DeleteRoute
                  - ec2:DeleteRouteTable
                  - ec2:DeleteSecurityGroup
                  - ec2:DeleteSubnet
                  - ec2:DeleteTags
                  - ec2:DeleteVpc
                  - ec2:DeleteVpcEndpoints
                  - ec2:DetachInternetGateway
                  - ec2:DisassociateRouteTable
                  - ec2:ModifySubnetAttribute
                  - ec2:ModifyVpcAttribute
                  - ec2:ReplaceRouteTableAssociation
                  - ec2:RunInstances
                  - eks:CreateCluster
                Resource: "*"
              - Sid: StopAndRemoveWhatARunTagged
                Effect: Allow
                Action:
                  - ec2:DeleteVolume
                  - ec2:StopInstances
                  - ec2:TerminateInstances
                  - fis:DeleteExperimentTemplate
                  - fis:StopExperiment
                Resource: "*"
                Condition: {StringLike: {"aws:ResourceTag/plumbline.test/run": plumbline-*}}
              - Sid: RemoveWhatARunsKarpenterTagged
                Effect: Allow
                Action: ["ec2:DeleteVolume", "ec2:TerminateInstances"]
                Resource: "*"
                Condition: {StringLike: {"aws:ResourceTag/eks:eks-cluster-name": plumbline-*}}
              # An experiment can do only what the role passed to it can.
              - Sid: StartExperiments
                Effect: Allow
                Action: ["fis:CreateExperimentTemplate", "fis:StartExperiment", "fis:TagResource"]
                Resource: "*"
              - Sid: CreateBoundedRoles
                Effect: Allow
                Action: ["iam:AttachRolePolicy", "iam:CreateRole", "iam:PutRolePolicy"]
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/plumbline-*
                Condition: {StringEquals: {"iam:PermissionsBoundary": !Ref Boundary}}
              - Sid: UseAndRemoveThoseRoles
                Effect: Allow
                Action:
                  - iam:DeleteInstanceProfile
                  - iam:DeleteRole
                  - iam:DeleteRolePolicy
                  - iam:DetachRolePolicy
                  - iam:GetRolePolicy
                  - iam:ListRolePolicies
                  - iam:PassRole
                  - iam:RemoveRoleFromInstanceProfile
                  - iam:TagRole
                  - iam:UntagRole
                Resource:
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/*plumbline-*
                  - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/plumbline-*
              - Sid: CreateServiceLinkedRoles
                Effect: Allow
                Action: iam:CreateServiceLinkedRole
                Resource: "*"
                Condition:
                  StringEquals:
                    iam:AWSServiceName:
                      - autoscaling.amazonaws.com
                      - eks-nodegroup.amazonaws.com
                      - eks.amazonaws.com
                      - fis.amazonaws.com
                      - spot.amazonaws.com

Outputs:
  RoleArn:
    Description: The repository variable PLUMBLINE_ROLE_ARN.
    Value: !GetAtt Runner.Arn
  BoundaryArn:
    Description: The repository variable PLUMBLINE_BOUNDARY_ARN.
    Value: !Ref Boundary
