AWSTemplateFormatVersion: "2010-09-09"
Description: One Plumbline run's EKS cluster. The stack's name is the run's id and the cluster's name.

Parameters:
  KubernetesVersion:
    Type: String
    AllowedPattern: ^1\.\d+$
  SupportType:
    Type: String
    AllowedValues: [STANDARD, EXTENDED]
  ZoneA:
    Type: AWS::EC2::AvailabilityZone::Name
  ZoneB:
    Type: AWS::EC2::AvailabilityZone::Name
  ZoneC:
    Type: String
    Description: Empty for a cluster in two zones.
  ApiCidrs:
    Type: CommaDelimitedList
    Description: Who may reach the API server from outside the VPC.
  SystemInstanceType:
    Type: String
  SystemNodeCount:
    Type: Number
    MinValue: 1
  PermissionsBoundary:
    Type: String
    Description: The ARN of a policy that bounds every role here, or empty.
  Expires:
    Type: String
    Description: When `plumbline sweep` may remove the run.

Conditions:
  HasZoneC: !Not [!Equals [!Ref ZoneC, ""]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]

Resources:
  # Network. Nodes take public addresses, which cost less and come up sooner than a NAT gateway.
  # No security group admits anything from outside.
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 192.168.0.0/16
      EnableDnsHostnames: true
      EnableDnsSupport: true
      Tags:
        - {Key: Name, Value: !Ref "AWS::StackName"}
  Gateway:
    Type: AWS::EC2::InternetGateway
  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties:
      VpcId: !Ref Vpc
      InternetGatewayId: !Ref Gateway
  RouteTable:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc
  DefaultRoute:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties:
      RouteTableId: !Ref RouteTable
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref Gateway
  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Ref ZoneA
      CidrBlock: 192.168.0.0/18
      MapPublicIpOnLaunch: true
      Tags:
        - {Key: karpenter.sh/discovery, Value: !Ref "AWS::StackName"}
  SubnetARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref SubnetA
      RouteTableId: !Ref RouteTable
  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Ref ZoneB
      CidrBlock: 192.168.64.0/18
      MapPublicIpOnLaunch: true
      Tags:
        - {Key: karpenter.sh/discovery, Value: !Ref "AWS::StackName"}
  SubnetBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref SubnetB
      RouteTableId: !Ref RouteTable
  SubnetC:
    Type: AWS::EC2::Subnet
    Condition: HasZoneC
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Ref ZoneC
      CidrBlock: 192.168.128.0/18
      MapPublicIpOnLaunch: true
      Tags:
        - {Key: karpenter.sh/discovery, Value: !Ref "AWS::StackName"}
  SubnetCRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: HasZoneC
    Properties:
      SubnetId: !Ref SubnetC
      RouteTableId: !Ref RouteTable

  # Control plane. Whoever creates the stack becomes the cluster's administrator.
  ClusterRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-cluster
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: eks.amazonaws.com}, Action: "sts:AssumeRole"}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSClusterPolicy
  Cluster:
    Type: AWS::EKS::Cluster
    Properties:
      Name: !Ref AWS::StackName
      Version: !Ref KubernetesVersion
      RoleArn: !GetAtt ClusterRole.Arn
      AccessConfig:
        AuthenticationMode: API
        BootstrapClusterCreatorAdminPermissions: true
      UpgradePolicy:
        SupportType: !Ref SupportType
      ResourcesVpcConfig:
        SubnetIds: [!Ref SubnetA, !Ref SubnetB]
        EndpointPrivateAccess: true
        EndpointPublicAccess: true
        PublicAccessCidrs: !Ref ApiCidrs

  # System nodes carry Karpenter and the add-ons. Their taint keeps scenarios' pods off them.
  # EKS makes their role's access entry itself, so Karpenter's nodes need a role of their own.
  SystemNodeRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-system
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: !Sub "ec2.${AWS::URLSuffix}"}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKS_CNI_Policy
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
  # A node group passes no tags on to its instances; a launch template does.
  SystemLaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateName: !Sub ${AWS::StackName}-system
      TagSpecifications:
        - ResourceType: launch-template
          Tags:
            - {Key: plumbline.test/run, Value: !Ref "AWS::StackName"}
            - {Key: plumbline.test/expires, Value: !Ref Expires}
            # CloudFormation does not mark this type as its own, and a teardown must know.
            - {Key: plumbline.test/part-of-stack, Value: "true"}
      LaunchTemplateData:
        MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 2}
        TagSpecifications:
          - ResourceType: instance
            Tags:
              - {Key: plumbline.test/run, Value: !Ref "AWS::StackName"}
              - {Key: plumbline.test/expires, Value: !Ref Expires}
          - ResourceType: volume
            Tags:
              - {Key: plumbline.test/run, Value: !Ref "AWS::StackName"}
              - {Key: plumbline.test/expires, Value: !Ref Expires}
          - ResourceType: network-interface
            Tags:
              - {Key: plumbline.test/run, Value: !Ref "AWS::StackName"}
              - {Key: plumbline.test/expires, Value: !Ref Expires}
  SystemNodes:
    Type: AWS::EKS::Nodegroup
    DependsOn: [DefaultRoute, SubnetARoutes, SubnetBRoutes]
    Properties:
      ClusterName: !Ref Cluster
      NodegroupName: system
      NodeRole: !GetAtt SystemNodeRole.Arn
      Subnets: [!Ref SubnetA, !Ref SubnetB]
      AmiType: AL2023_x86_64_STANDARD
      InstanceTypes: [!Ref SystemInstanceType]
      LaunchTemplate:
        Id: !Ref SystemLaunchTemplate
        Version: !GetAtt SystemLaunchTemplate.LatestVersionNumber
      ScalingConfig:
        MinSize: !Ref SystemNodeCount
        DesiredSize: !Ref SystemNodeCount
        MaxSize: !Ref SystemNodeCount
      Taints:
        - {Key: CriticalAddonsOnly, Value: "true", Effect: NO_SCHEDULE}

  # Add-ons. The CNI, CoreDNS and kube-proxy come with the cluster.
  PodIdentityAgent:
    Type: AWS::EKS::Addon
    Properties:
      ClusterName: !Ref Cluster
      AddonName: eks-pod-identity-agent
  VolumeDriverRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-volumes
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: pods.eks.amazonaws.com}
            Action: ["sts:AssumeRole", "sts:TagSession"]
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy
  VolumeDriver:
    Type: AWS::EKS::Addon
    DependsOn: [SystemNodes, PodIdentityAgent]
    Properties:
      ClusterName: !Ref Cluster
      AddonName: aws-ebs-csi-driver
      PodIdentityAssociations:
        - {ServiceAccount: ebs-csi-controller-sa, RoleArn: !GetAtt VolumeDriverRole.Arn}
      ConfigurationValues: !Sub |
        {
          "defaultStorageClass": {"enabled": true},
          "controller": {
            "extraVolumeTags": {
              "plumbline.test/run": "${AWS::StackName}",
              "plumbline.test/expires": "${Expires}"
            }
          }
        }

  # Karpenter's nodes.
  NodeRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-node
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: !Sub "ec2.${AWS::URLSuffix}"}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKS_CNI_Policy
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonSSMManagedInstanceCore
  NodeAccess:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: !Ref Cluster
      PrincipalArn: !GetAtt NodeRole.Arn
      Type: EC2_LINUX

  # Interruptions. Karpenter empties its own queue, so the history reads copies from a second one.
  InterruptionQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      QueueName: !Ref AWS::StackName
      MessageRetentionPeriod: 300
      SqsManagedSseEnabled: true
  WitnessQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      QueueName: !Sub ${AWS::StackName}-witness
      MessageRetentionPeriod: 300
      SqsManagedSseEnabled: true
  InterruptionRule:
    Type: AWS::Events::Rule
    Properties:
      Name: !Ref AWS::StackName
      EventPattern:
        source: [aws.ec2, aws.health]
        detail-type:
          - AWS Health Event
          - EC2 Capacity Reservation Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
          - EC2 Instance State-change Notification
          - EC2 Spot Instance Interruption Warning
      Targets:
        - {Id: karpenter, Arn: !GetAtt InterruptionQueue.Arn}
        - {Id: witness, Arn: !GetAtt WitnessQueue.Arn}
  InterruptionQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref InterruptionQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt InterruptionQueue.Arn
            Condition: {ArnEquals: {"aws:SourceArn": !GetAtt InterruptionRule.Arn}}
  WitnessQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref WitnessQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt WitnessQueue.Arn
            Condition: {ArnEquals: {"aws:SourceArn": !GetAtt InterruptionRule.Arn}}
  ExperimentRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-experiments
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: fis.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {"aws:SourceAccount": !Ref "AWS::AccountId"}}
      Policies:
        - PolicyName: interrupt-spot-instances
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "ec2:DescribeInstances", Resource: "*"}
              - Effect: Allow
                Action: ec2:SendSpotInstanceInterruptions
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition:
                  StringEquals: {"aws:ResourceTag/plumbline.test/run": !Ref "AWS::StackName"}

  # The controller. It can create only what carries this cluster's tag, change or remove only what
  # carries it, and launch only into this VPC. Every release since 1.0.0 sets that tag.
  ControllerRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${AWS::StackName}-controller
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref "AWS::NoValue"]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: pods.eks.amazonaws.com}
            Action: ["sts:AssumeRole", "sts:TagSession"]
      Policies:
        - PolicyName: karpenter
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadTheRegion
                Effect: Allow
                Action:
                  - ec2:DescribeCapacityReservations
                  - ec2:DescribeImages
                  - ec2:DescribeInstances
                  - ec2:DescribeInstanceStatus
                  - ec2:DescribeInstanceTypeOfferings
                  - ec2:DescribeInstanceTypes
                  - ec2:DescribeLaunchTemplates
                  - ec2:DescribePlacementGroups
                  - ec2:DescribeSecurityGroups
                  - ec2:DescribeSpotPriceHistory
                  - ec2:DescribeSubnets
                Resource: "*"
                Condition: {StringEquals: {"aws:RequestedRegion": !Ref "AWS::Region"}}
              - Sid: ReadWhatHasNoRegion
                Effect: Allow
                Action: ["iam:GetInstanceProfile", "iam:ListInstanceProfiles", "pricing:GetProducts"]
                Resource: "*"
              - Sid: ReadImageIds
                Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}::parameter/aws/service/*
              - Sid: ReadTheCluster
                Effect: Allow
                Action: eks:DescribeCluster
                Resource: !GetAtt Cluster.Arn
              - Sid: ReadItsZonalShifts
                Effect: Allow
                Action: arc-zonal-shift:GetManagedResource
                Resource: "*"
                Condition:
                  StringEquals: {"arc-zonal-shift:ResourceIdentifier": !GetAtt Cluster.Arn}
              - Sid: EmptyTheQueue
                Effect: Allow
                Action: ["sqs:DeleteMessage", "sqs:GetQueueUrl", "sqs:ReceiveMessage"]
                Resource: !GetAtt InterruptionQueue.Arn
              - Sid: LaunchFromAnyImage
                Effect: Allow
                Action: ["ec2:CreateFleet", "ec2:RunInstances"]
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}::image/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}::snapshot/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:capacity-reservation/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:placement-group/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:security-group/*
              - Sid: LaunchIntoTheseSubnets
                Effect: Allow
                Action: ["ec2:CreateFleet", "ec2:RunInstances"]
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/${SubnetA}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/${SubnetB}
                  - !If
                    - HasZoneC
                    - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/${SubnetC}
                    - !Ref AWS::NoValue
              - Sid: CreateWithTheClusterTag
                Effect: Allow
                Action: ["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances"]
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:fleet/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:instance/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:network-interface/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:spot-instances-request/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:volume/*
                Condition:
                  StringEquals: {"aws:RequestTag/eks:eks-cluster-name": !Ref "AWS::StackName"}
              - Sid: TagAtCreation
                Effect: Allow
                Action: ec2:CreateTags
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:fleet/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:instance/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:network-interface/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:spot-instances-request/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:volume/*
                Condition:
                  StringEquals:
                    aws:RequestTag/eks:eks-cluster-name: !Ref AWS::StackName
                    ec2:CreateAction: [CreateFleet, CreateLaunchTemplate, RunInstances]
              - Sid: UseAndRemoveItsOwnTemplates
                Effect: Allow
                Action: ["ec2:CreateFleet", "ec2:DeleteLaunchTemplate", "ec2:RunInstances"]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:launch-template/*
                Condition:
                  StringEquals: {"aws:ResourceTag/eks:eks-cluster-name": !Ref "AWS::StackName"}
              - Sid: TagAndTerminateItsOwnInstances
                Effect: Allow
                Action: ["ec2:CreateTags", "ec2:TerminateInstances"]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:*:instance/*
                Condition:
                  StringEquals: {"aws:ResourceTag/eks:eks-cluster-name": !Ref "AWS::StackName"}
                  "Null": {"aws:ResourceTag/karpenter.sh/nodepool": "false"}
              # Karpenter names a profile <cluster>_<hash>. Newer releases put it under a path.
              - Sid: ManageItsOwnProfiles
                Effect: Allow
                Action:
                  - iam:AddRoleToInstanceProfile
                  - iam:CreateInstanceProfile
                  - iam:DeleteInstanceProfile
                  - iam:RemoveRoleFromInstanceProfile
                  - iam:TagInstanceProfile
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/*${AWS::StackName}_*
              - Sid: PassTheNodeRole
                Effect: Allow
                Action: iam:PassRole
                Resource: !GetAtt NodeRole.Arn
                Condition:
                  StringEquals: {"iam:PassedToService": !Sub "ec2.${AWS::URLSuffix}"}
  ControllerIdentity:
    Type: AWS::EKS::PodIdentityAssociation
    Properties:
      ClusterName: !Ref Cluster
      Namespace: kube-system
      ServiceAccount: karpenter
      RoleArn: !GetAtt ControllerRole.Arn

Outputs:
  SubnetIds:
    Value: !If
      - HasZoneC
      - !Sub ${SubnetA},${SubnetB},${SubnetC}
      - !Sub ${SubnetA},${SubnetB}
  SecurityGroupId:
    Value: !GetAtt Cluster.ClusterSecurityGroupId
  NodeRoleName:
    Value: !Ref NodeRole
  QueueName:
    Value: !GetAtt InterruptionQueue.QueueName
  QueueUrl:
    Value: !Ref InterruptionQueue
  WitnessQueueUrl:
    Value: !Ref WitnessQueue
  ExperimentRoleArn:
    Value: !GetAtt ExperimentRole.Arn
