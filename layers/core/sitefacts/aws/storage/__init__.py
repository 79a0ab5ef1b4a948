"""The stack's resources: DynamoDB, S3, SQS, Lambda and Secrets Manager."""
