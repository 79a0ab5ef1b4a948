AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: sitefacts turns reviewed web pages and PDFs into a dataset you can refresh, audit and search.

Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Give the same value to sam build and sam deploy.
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: ^([^@\s]+@[^@\s]+)?$
    Description: Where alarms are sent. The address must confirm the first message.
  MaximumConcurrency:
    Type: Number
    Default: 3  # a new account may run only 10 functions at once
    AllowedValues: [2, 3, 4, 10, 25, 50, 100, 250, 1000]
    Description: Workers at once, over all hosts.
  WorkerMemory:
    Type: Number
    Default: 512  # the most that some new accounts allow
    MinValue: 512
    MaxValue: 10240
    Description: In MB. More also gives more CPU, which very long PDFs need.
  DispatchMemory:
    Type: Number
    Default: 512
    MinValue: 512
    MaxValue: 10240
    Description: In MB, for the dispatch, schedule and webhook functions. More also gives more CPU for each tick.
  ManifestMemory:
    Type: Number
    Default: 512
    MinValue: 512
    MaxValue: 10240
    Description: In MB. It limits the size of an uploaded manifest.
  SearchMemory:
    Type: Number
    Default: 512
    MinValue: 512
    MaxValue: 10240
    Description: In MB, for the indexer and search functions. It limits the size of a search index.
  RenderImage:
    Type: String
    Default: ""
    AllowedPattern: ^(\d{12}\.dkr\.ecr\.\S+)?$
    Description: The URI in ECR of an image of functions/render/Dockerfile. With none, no page is rendered.
  RenderConcurrency:
    Type: Number
    Default: 4
    AllowedValues: [2, 4, 10, 25, 50, 100, 250, 1000]
    Description: Pages that are rendered at once, over all hosts.
  RenderMemory:
    Type: Number
    Default: 3008
    MinValue: 512
    MaxValue: 10240
    Description: In MB, if there is an image. The browser keeps up to six tabs.
  RequestsPerSecond:
    Type: Number
    Default: 1
    MinValue: 0.0001
    Description: The pace for each host, in a dataset that an upload makes.
  AllowNetworks:
    Type: String
    Default: ""
    AllowedPattern: ^([0-9a-fA-F:.]+/\d{1,3}(, ?[0-9a-fA-F:.]+/\d{1,3})*)?$
    Description: Private ranges, split by commas, that a dataset made by an upload may fetch.
  Subnets:
    Type: String
    Default: ""
    AllowedPattern: ^(subnet-\w+(,subnet-\w+)*)?$
    Description: Private subnets with a NAT gateway, split by commas, in which the functions run. With none, they reach only the internet.
  SecurityGroups:
    Type: String
    Default: ""
    AllowedPattern: ^(sg-\w+(,sg-\w+)*)?$
    Description: The functions' security groups in those subnets, split by commas.
  WithDashboard:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether to chart each run's funnel. The dashboard costs $3 a month, and its metrics half a cent a run.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]

Rules:
  PrivateRangesNeedSubnets:
    RuleCondition: !Not [!Equals [!Ref AllowNetworks, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref Subnets, ""]]
        AssertDescription: A function reaches a private range only from inside a VPC. Set Subnets and SecurityGroups.
  SubnetsNeedSecurityGroups:
    RuleCondition: !Not [!Equals [!Ref Subnets, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroups, ""]]
        AssertDescription: Set SecurityGroups as well as Subnets.

Mappings:
  # A parameter's value is text, and MiniStack takes only a number for this setting.
  Numbers:
    Concurrency: {"2": 2, "3": 3, "4": 4, "10": 10, "25": 25, "50": 50, "100": 100, "250": 250, "1000": 1000}

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasDashboard: !Equals [!Ref WithDashboard, "true"]
  InVpc: !And [!Not [!Equals [!Ref Subnets, ""]], !Not [!Equals [!Ref SecurityGroups, ""]]]
  Renders: !Not [!Equals [!Ref RenderImage, ""]]

Globals:
  Function:
    Runtime: python3.13
    Handler: app.handler
    Architectures: [!Ref Architecture]
    MemorySize: 512
    Layers: [!Ref CoreLayer]
    VpcConfig: !If
      - InVpc
      - SubnetIds: !Split [",", !Ref Subnets]
        SecurityGroupIds: !Split [",", !Ref SecurityGroups]
      - !Ref AWS::NoValue
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        ORT_DISABLE_TELEMETRY: "1"
        OPENBLAS_NUM_THREADS: "1"  # NumPy's further threads would spend CPU spinning while it loads
        SITEFACTS_STACK: !Ref AWS::StackName
        SITEFACTS_TABLE: !Ref Table
        SITEFACTS_EVIDENCE_BUCKET: !Ref EvidenceBucket
        SITEFACTS_WORK_QUEUE: !Ref WorkQueue
        SITEFACTS_URGENT_QUEUE: !Ref UrgentQueue
        SITEFACTS_WORKERS: !Sub ${MaximumConcurrency}
        SITEFACTS_RENDER_QUEUE: !If [Renders, !Ref RenderQueue, ""]
        SITEFACTS_API_KEYS: !Ref ApiKeys
        SITEFACTS_WEBHOOK_URL: !Sub ${Api.ApiEndpoint}/v1/webhooks

Resources:
  # Data. It outlives the stack, unless the first deploy fails.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: lane, AttributeType: S}
        - {AttributeName: due_at, AttributeType: "N"}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: lane, KeyType: HASH}
            - {AttributeName: due_at, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true}

  ManifestBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      VersioningConfiguration: {Status: Enabled}
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - Id: unfinished-uploads
            Status: Enabled
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}
          - Id: replaced-documents  # each version that was read is kept as evidence
            Status: Enabled
            Prefix: uploads/
            NoncurrentVersionExpiration: {NoncurrentDays: 30}

  EvidenceBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  ApiKeys:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: API keys as one JSON object, by the names of their environment variables.
      SecretString: "{}"

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # Messages

  WorkQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 720  # six times the worker's timeout, and less than the life of a ticket
      RedrivePolicy: {deadLetterTargetArn: !GetAtt UndeliveredQueue.Arn, maxReceiveCount: 5}

  # For the sources that a webhook asks for. It has workers of its own, so no backlog holds it up.
  UrgentQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 720
      RedrivePolicy: {deadLetterTargetArn: !GetAtt UndeliveredQueue.Arn, maxReceiveCount: 5}

  # What SQS or Lambda gave up on. It is written to the table, and then told to the dead-letter queue.
  UndeliveredQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 360
      MessageRetentionPeriod: 1209600

  # Lambda notes each tick that has ended well, for an alarm. A metric of our own would cost three alarms.
  EndedTicksQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 60

  # Nothing in the stack takes from it, so the alarm stands until a person has looked.
  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  EventBus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  # Code. SAM does not tell a makefile the architecture, so each architecture has its own.

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: !Ref Architecture
      ContextPath: !Sub layers/${Architecture}
      WorkingDirectory: .

  DocumentsLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: !Ref Architecture
      ContextPath: !Sub layers/${Architecture}
      WorkingDirectory: .

  AlertsLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: !Ref Architecture
      ContextPath: !Sub layers/${Architecture}
      WorkingDirectory: .

  SearchLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: !Ref Architecture
      ContextPath: !Sub layers/${Architecture}
      WorkingDirectory: .

  # Functions

  ManifestFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/manifest
      Role: !GetAtt ManifestRole.Arn
      MemorySize: !Ref ManifestMemory
      Timeout: 600
      Environment:
        Variables:
          SITEFACTS_REQUESTS_PER_SECOND: !Sub ${RequestsPerSecond}
          SITEFACTS_ALLOW_NETWORKS: !Ref AllowNetworks
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt UndeliveredQueue.Arn}
      Events:
        Upload:
          Type: S3
          Properties:
            Bucket: !Ref ManifestBucket
            Events: s3:ObjectCreated:*
            Filter:
              S3Key:
                Rules: [{Name: prefix, Value: manifests/}]

  ScheduleFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/schedule
      Role: !GetAtt ScheduleRole.Arn
      MemorySize: !Ref DispatchMemory
      Timeout: 400
      EventInvokeConfig:
        MaximumRetryAttempts: 0  # the next event is the retry
        MaximumEventAgeInSeconds: 600
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt UndeliveredQueue.Arn}
      Events:
        Clock:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  WebhookFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/webhook
      Role: !GetAtt WebhookRole.Arn
      MemorySize: !Ref DispatchMemory
      Timeout: 14  # the sender waits for 15

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/dispatch
      Role: !GetAtt DispatchRole.Arn
      MemorySize: !Ref DispatchMemory
      Timeout: 180  # a tick starts nothing after a minute, and a fetch ends 90 seconds after that
      Layers: [!Ref AlertsLayer]
      Environment:
        Variables:
          SITEFACTS_MANIFEST_BUCKET: !Ref ManifestBucket
          SITEFACTS_DEAD_LETTER_QUEUE: !Ref DeadLetterQueue
          SITEFACTS_EVENT_BUS: !Ref EventBus
          SITEFACTS_DASHBOARD: !Ref WithDashboard
          SITEFACTS_INDEXER_FUNCTION: !Ref IndexerFunction
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        MaximumEventAgeInSeconds: 300
        DestinationConfig:
          OnSuccess: {Type: SQS, Destination: !GetAtt EndedTicksQueue.Arn}
          OnFailure: {Type: SQS, Destination: !GetAtt UndeliveredQueue.Arn}
      Events:
        Tick:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  WorkerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/worker
      Role: !GetAtt WorkerRole.Arn
      MemorySize: !Ref WorkerMemory
      Timeout: 120  # less than a source's lease
      Layers: [!Ref DocumentsLayer]
      Environment:
        Variables:
          SITEFACTS_MANIFEST_BUCKET: !Ref ManifestBucket
          SITEFACTS_BROWSER: !If [Renders, render-function, ""]
      Events:
        Tickets:
          Type: SQS
          Properties:
            Queue: !GetAtt WorkQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Reserved concurrency would throttle after the receive, and so spend receives.
            ScalingConfig:
              MaximumConcurrency: !FindInMap [Numbers, Concurrency, !Ref MaximumConcurrency]
        UrgentTickets:
          Type: SQS
          Properties:
            Queue: !GetAtt UrgentQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  DeadLetterFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/dead_letter
      Role: !GetAtt DeadLetterRole.Arn
      Timeout: 60
      Events:
        Undelivered:
          Type: SQS
          Properties:
            Queue: !GetAtt UndeliveredQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]

  IndexerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/indexer
      Role: !GetAtt IndexerRole.Arn
      MemorySize: !Ref SearchMemory
      EphemeralStorage: {Size: 4096}
      Timeout: 900
      Layers: [!Ref SearchLayer]
      EventInvokeConfig:
        MaximumRetryAttempts: 0
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt UndeliveredQueue.Arn}

  SearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/search
      Role: !GetAtt SearchRole.Arn
      MemorySize: !Ref SearchMemory
      EphemeralStorage: {Size: 4096}
      Timeout: 29  # API Gateway waits for 30
      Layers: [!Ref SearchLayer]

  # Rendering, if there is an image: the same worker with a browser, and a queue of its own.

  RenderQueue:
    Type: AWS::SQS::Queue
    Condition: Renders
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 720
      RedrivePolicy: {deadLetterTargetArn: !GetAtt UndeliveredQueue.Arn, maxReceiveCount: 5}

  # Not SAM's kind of function, which would get the runtime and layers of Globals. An image may have neither.
  RenderFunction:
    Type: AWS::Lambda::Function
    Condition: Renders
    Properties:
      # On reading a plain "Image", sam deploy demands a repository, whatever the condition says.
      PackageType: !Join ["", [Image]]
      Code: {ImageUri: !Ref RenderImage}
      Architectures: [!Ref Architecture]
      Role: !GetAtt WorkerRole.Arn
      MemorySize: !Ref RenderMemory
      EphemeralStorage: {Size: 2048}  # /tmp stands in for /dev/shm
      Timeout: 120
      VpcConfig: !If
        - InVpc
        - SubnetIds: !Split [",", !Ref Subnets]
          SecurityGroupIds: !Split [",", !Ref SecurityGroups]
        - !Ref AWS::NoValue
      LoggingConfig:
        LogGroup: !Ref Logs
      Environment:
        Variables:
          ORT_DISABLE_TELEMETRY: "1"
          SITEFACTS_STACK: !Ref AWS::StackName
          SITEFACTS_TABLE: !Ref Table
          SITEFACTS_EVIDENCE_BUCKET: !Ref EvidenceBucket
          SITEFACTS_MANIFEST_BUCKET: !Ref ManifestBucket
          SITEFACTS_API_KEYS: !Ref ApiKeys

  RenderTickets:
    Type: AWS::Lambda::EventSourceMapping
    Condition: Renders
    DependsOn: ReceiveRenderTickets
    Properties:
      EventSourceArn: !GetAtt RenderQueue.Arn
      FunctionName: !Ref RenderFunction
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig:
        MaximumConcurrency: !FindInMap [Numbers, Concurrency, !Ref RenderConcurrency]

  SendRenderTickets:
    Type: AWS::IAM::Policy
    Condition: Renders
    Properties:
      PolicyName: send-render-tickets
      Roles: [!Ref ManifestRole, !Ref ScheduleRole, !Ref WebhookRole, !Ref DispatchRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: ["sqs:SendMessage*", "sqs:GetQueueAttributes"], Resource: !GetAtt RenderQueue.Arn}

  ReceiveRenderTickets:
    Type: AWS::IAM::Policy
    Condition: Renders
    Properties:
      PolicyName: receive-render-tickets
      Roles: [!Ref WorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
            Resource: !GetAtt RenderQueue.Arn

  OldestRenderAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Renders
    Properties:
      AlarmDescription: A page has waited half an hour for a browser. The render functions are failing, or too few.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt RenderQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1800
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # The HTTP API

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  ApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: v1
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 20, ThrottlingBurstLimit: 50}  # for each route

  WebhookIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt WebhookFunction.Arn
      PayloadFormatVersion: "2.0"

  WebhookRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: POST /webhooks/{hook_id}
      Target: !Sub integrations/${WebhookIntegration}

  WebhookPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref WebhookFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  SearchIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt SearchFunction.Arn
      PayloadFormatVersion: "2.0"

  SearchRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: POST /search
      AuthorizationType: AWS_IAM
      Target: !Sub integrations/${SearchIntegration}

  AskRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: POST /ask
      AuthorizationType: AWS_IAM
      Target: !Sub integrations/${SearchIntegration}

  SearchPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref SearchFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  # Permissions. Each function has a role of its own, made of these and of what only it needs.

  RunFunction:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt Logs.Arn}
          - !If
            - InVpc
            - Effect: Allow  # Lambda makes the network interfaces under the function's role
              Action:
                - ec2:CreateNetworkInterface
                - ec2:DeleteNetworkInterface
                - ec2:DescribeNetworkInterfaces
                - ec2:DescribeSubnets
                - ec2:AssignPrivateIpAddresses
                - ec2:UnassignPrivateIpAddresses
              Resource: "*"
            - !Ref AWS::NoValue
          - !If
            - InVpc
            - Effect: Deny  # to the function's own code, whose requests carry this key
              Action: ec2:*
              Resource: "*"
              Condition: {"Null": {"lambda:SourceFunctionArn": "false"}}
            - !Ref AWS::NoValue

  ReadStore:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"]
            Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/due"]
          - Effect: Allow
            Action: ["s3:GetObject", "s3:ListBucket"]  # without the second, a missing key gives 403
            Resource: [!GetAtt EvidenceBucket.Arn, !Sub "${EvidenceBucket.Arn}/*"]

  WriteRows:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: ["dynamodb:PutItem", "dynamodb:DeleteItem"], Resource: !GetAtt Table.Arn}
          - Effect: Deny  # only an operator says who may search
            Action: ["dynamodb:PutItem", "dynamodb:DeleteItem"]
            Resource: !GetAtt Table.Arn
            Condition: {"ForAnyValue:StringEquals": {"dynamodb:LeadingKeys": [READERS]}}

  HideWebhookSecrets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: ["dynamodb:*"]
            Resource: !GetAtt Table.Arn
            Condition: {"ForAnyValue:StringEquals": {"dynamodb:LeadingKeys": [HOOK]}}

  HideSessions:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: ["dynamodb:*"]
            Resource: !GetAtt Table.Arn
            Condition: {"ForAnyValue:StringEquals": {"dynamodb:LeadingKeys": [SESSION, SIGNINS]}}

  ReadApiKeys:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !GetAtt ApiKeys.Id}

  PlanAndDispatch:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["sqs:SendMessage*", "sqs:GetQueueAttributes"]  # MiniStack names a batch apart
            Resource: [!GetAtt WorkQueue.Arn, !GetAtt UrgentQueue.Arn]
          - {Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${EvidenceBucket.Arn}/*"}
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: [!Sub "${EvidenceBucket.Arn}/runs/*", !Sub "${EvidenceBucket.Arn}/batches/*"]

  ReportFailure:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sqs:SendMessage", Resource: !GetAtt UndeliveredQueue.Arn}

  # Apart from the role, since the bucket depends on the function that it triggers.
  AnswerUploads:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: answer-uploads
      Roles: [!Ref ManifestRole, !Ref DeadLetterRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: ["s3:ListBucket", "s3:ListBucketVersions"], Resource: !GetAtt ManifestBucket.Arn}
          - Effect: Allow
            Action: ["s3:GetObject", "s3:GetObjectVersion"]
            Resource: !Sub ${ManifestBucket.Arn}/manifests/*
          - {Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${ManifestBucket.Arn}/reports/*"}

  ManifestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref ReadApiKeys, !Ref PlanAndDispatch, !Ref ReportFailure]

  ScheduleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref ReadApiKeys, !Ref PlanAndDispatch, !Ref ReportFailure]
      Policies:
        - PolicyName: sweep
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "s3:DeleteObject", Resource: !Sub "${EvidenceBucket.Arn}/*"}

  WebhookRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref ReadApiKeys, !Ref PlanAndDispatch]

  DispatchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref ReadApiKeys, !Ref PlanAndDispatch, !Ref ReportFailure]
      Policies:
        - PolicyName: announce-and-purge
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "sqs:SendMessage*", Resource: !GetAtt DeadLetterQueue.Arn}
              - {Effect: Allow, Action: "sqs:SendMessage", Resource: !GetAtt EndedTicksQueue.Arn}
              - {Effect: Allow, Action: "events:PutEvents", Resource: !GetAtt EventBus.Arn}
              - {Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${ManifestBucket.Arn}/reports/*"}
              - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt ManifestBucket.Arn}  # for new files in folders
              - {Effect: Allow, Action: "lambda:InvokeFunction", Resource: !GetAtt IndexerFunction.Arn}
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: [!Sub "${EvidenceBucket.Arn}/evidence/*", !Sub "${EvidenceBucket.Arn}/recognised/*"]

  # It can send no message, so no chain of invocations can grow through it.
  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref ReadApiKeys, !Ref HideWebhookSecrets]
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: [!GetAtt WorkQueue.Arn, !GetAtt UrgentQueue.Arn]
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub ${EvidenceBucket.Arn}/evidence/*
                  - !Sub ${EvidenceBucket.Arn}/extractors/*
                  - !Sub ${EvidenceBucket.Arn}/recognised/*
                  - !Sub ${EvidenceBucket.Arn}/robots/*
              - Effect: Allow
                Action: s3:DeleteObject
                Resource:
                  - !Sub ${EvidenceBucket.Arn}/evidence/*-delivery-*
                  - !Sub ${EvidenceBucket.Arn}/evidence/*-entries-*
              - Effect: Allow
                Action: ["s3:GetObject", "s3:ListBucket"]
                Resource: [!GetAtt ManifestBucket.Arn, !Sub "${ManifestBucket.Arn}/uploads/*"]

  DeadLetterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref HideWebhookSecrets]
      Policies:
        - PolicyName: receive
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt UndeliveredQueue.Arn

  IndexerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        [!Ref RunFunction, !Ref ReadStore, !Ref WriteRows, !Ref ReadApiKeys, !Ref HideWebhookSecrets, !Ref ReportFailure]
      Policies:
        - PolicyName: publish
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub ${EvidenceBucket.Arn}/index/*

  SearchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref RunFunction, !Ref ReadStore, !Ref ReadApiKeys, !Ref HideWebhookSecrets, !Ref HideSessions]

  # Watching

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Work was given up on. See `sitefacts review list`, then purge the dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  OldestWorkAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A ticket has waited for half an hour. The workers are failing, or too few.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt WorkQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1800
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # A tick passes dead letters on, so it cannot report its own crashes that way.
  SilentDispatcherAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For ten minutes most ticks have crashed, timed out or not started, so no run is moving.
      Namespace: AWS/SQS
      MetricName: NumberOfMessagesSent
      Dimensions: [{Name: QueueName, Value: !GetAtt EndedTicksQueue.QueueName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 3
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  FaultsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A step keeps failing for some dataset. Search the log for "Step failed".
      Namespace: sitefacts
      MetricName: Faults
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  StalledRunAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A run has not moved for an hour, and waits for nothing known. Search the log for "Run stalled".
      Namespace: sitefacts
      MetricName: StalledRuns
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PausedProviderAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A paused provider has held up a run for ten minutes. `sitefacts status` says why.
      Namespace: sitefacts
      MetricName: ProviderPaused
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  DriftAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A host's results differ sharply from its earlier runs. `sitefacts status` names it.
      Namespace: sitefacts
      MetricName: DriftingHosts
      Dimensions: [{Name: Stack, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardBody: !Sub |
        {"start": "-P7D", "widgets": [
          {"type": "alarm", "width": 24, "height": 2, "properties": {"alarms": [
            "${DeadLettersAlarm.Arn}", "${OldestWorkAlarm.Arn}", "${SilentDispatcherAlarm.Arn}",
            "${FaultsAlarm.Arn}", "${StalledRunAlarm.Arn}",
            "${PausedProviderAlarm.Arn}", "${DriftAlarm.Arn}"]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Funnel of finished runs", "region": "${AWS::Region}", "stat": "Sum", "view": "bar",
            "setPeriodToTimeRange": true, "metrics": [
              ["sitefacts", "Submitted", "Stack", "${AWS::StackName}"], [".", "Retrieved", ".", "."],
              [".", "Meaningful", ".", "."], [".", "SchemaValid", ".", "."], [".", "Accepted", ".", "."]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Not accepted, by reason", "region": "${AWS::Region}", "stacked": true, "metrics": [[{
              "expression": "SEARCH('{sitefacts,Stack,Reason} Stack=\"${AWS::StackName}\"', 'Sum', 3600)"}]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "p95 seconds, by stage", "region": "${AWS::Region}", "metrics": [[{
              "expression": "SEARCH('{sitefacts,Stack,Stage} Stack=\"${AWS::StackName}\"', 'Maximum', 3600)"}]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Runs", "region": "${AWS::Region}", "stat": "Average", "period": 3600, "metrics": [
              ["sitefacts", "SourcesPerSecond", "Stack", "${AWS::StackName}"],
              [".", "DuplicateRate", ".", "."], [".", "CreditsPerAccepted", ".", "."]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Queues", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${WorkQueue.QueueName}",
                {"label": "Tickets"}],
              ["...", "${DeadLetterQueue.QueueName}", {"label": "Dead letters"}],
              [".", "ApproximateAgeOfOldestMessage", ".", "${WorkQueue.QueueName}",
                {"label": "Oldest ticket, in seconds", "yAxis": "right"}]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Worker", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["AWS/Lambda", "Invocations", "FunctionName", "${WorkerFunction}"],
              [".", "Errors", ".", "."], [".", "Throttles", ".", "."],
              [".", "Duration", ".", ".", {"stat": "p95", "yAxis": "right"}]]}}
        ]}

Outputs:
  ManifestBucket:
    Description: Upload manifests to manifests/DATASET/ and documents to uploads/. Reports appear in reports/.
    Value: !Ref ManifestBucket
  WebhookUrl:
    Value: !Sub ${Api.ApiEndpoint}/v1/webhooks
  SearchUrl:
    Value: !Sub ${Api.ApiEndpoint}/v1/search
  AskUrl:
    Value: !Sub ${Api.ApiEndpoint}/v1/ask
  ApiKeys:
    Value: !Ref ApiKeys
  EventBus:
    Value: !Ref EventBus
  Table:
    Value: !Ref Table
  EvidenceBucket:
    Value: !Ref EvidenceBucket
  WorkQueue:
    Value: !Ref WorkQueue
  UrgentQueue:
    Value: !Ref UrgentQueue
  DeadLetterQueue:
    Value: !Ref DeadLetterQueue
  DispatchFunction:
    Value: !Ref DispatchFunction
  IndexerFunction:
    Value: !Ref IndexerFunction
  Logs:
    Value: !Ref Logs
