// Asks an independent IAM evaluator whether the runner's role allows what the EKS tests really called.
// Usage: node iam.mjs TOOLS FOLDER, where TOOLS holds node_modules and FOLDER the tests' authorizations.
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";

const [tools, folder] = process.argv.slice(2);
const require = createRequire(join(resolve(tools), "/"));
const { runSimulation } = require("@cloud-copilot/iam-simulate");
const yaml = require("yaml");

const ACCOUNT = "000000000000";
const BOUNDARY = `arn:aws:iam::${ACCOUNT}:policy/boundary`;
// AWS answers this for any credentials.
const ALWAYS_ALLOWED = "sts:GetCallerIdentity";

const arn = (service, name) => `arn:aws:${service}:${service === "iam" ? "" : "us-east-1"}:${ACCOUNT}:${name}`;
const OF_OTHERS = [
  ["ec2:TerminateInstances", arn("ec2", "instance/i-1"), { "aws:ResourceTag/eks:eks-cluster-name": "production" }],
  ["ec2:StopInstances", arn("ec2", "instance/i-1"), {}],
  ["ec2:DeleteVolume", arn("ec2", "volume/vol-1"), { "aws:ResourceTag/plumbline.test/run": "other" }],
  ["cloudformation:DeleteStack", arn("cloudformation", "stack/production/id"), {}],
  ["eks:DeleteCluster", arn("eks", "cluster/production"), {}],
  ["sqs:ReceiveMessage", arn("sqs", "production"), {}],
  ["iam:PassRole", arn("iam", "role/administrator"), {}],
  ["iam:CreateRole", arn("iam", "role/plumbline-unbounded"), {}],
  ["iam:PutRolePolicy", arn("iam", "role/github-plumbline-runner"), { "iam:PermissionsBoundary": BOUNDARY }],
].map(([action, resource, context]) => ({ action, resource, context }));

function runnersPolicy() {
  const text = readFileSync(new URL("../environments/eks/templates/runner-role.yaml", import.meta.url), "utf8")
    .replaceAll("${AWS::Partition}", "aws")
    .replaceAll("${AWS::AccountId}", ACCOUNT)
    .replaceAll("!Ref Boundary", `"${BOUNDARY}"`);
  // CloudFormation's tags are unknown to YAML, which reads their values all the same.
  return yaml.parse(text, { logLevel: "error" }).Resources.Runner.Properties.Policies[0].PolicyDocument;
}

async function answer(policy, { action, resource, context }) {
  const request = {
    principal: arn("iam", "role/github-plumbline-runner"),
    action,
    resource: { resource, accountId: ACCOUNT },
    contextVariables: context,
  };
  const identityPolicies = [{ name: "runner", policy }];
  const simulation = { request, identityPolicies, serviceControlPolicies: [], resourceControlPolicies: [] };
  const response = await runSimulation(simulation, {});
  return response.overallResult ?? `not evaluated (${response.errors.message})`;
}

const policy = runnersPolicy();
const recorded = readdirSync(folder)
  .flatMap((file) => JSON.parse(readFileSync(join(folder, file), "utf8")))
  .filter(({ action }) => action !== ALWAYS_ALLOWED);
const wrong = new Set(recorded.length === 0 ? ["no call was recorded"] : []);
for (const [requests, wanted] of [[recorded, "Allowed"], [OF_OTHERS, "ImplicitlyDenied"]]) {
  for (const request of requests) {
    const given = await answer(policy, request);
    if (given !== wanted) wrong.add(`${given}, and should be ${wanted}: ${JSON.stringify(request)}`);
  }
}
const actions = new Set(recorded.map(({ action }) => action));
console.log(`${recorded.length} authorizations of ${actions.size} actions, and ${OF_OTHERS.length} that must be denied`);
wrong.forEach((line) => console.error(line));
process.exitCode = wrong.size === 0 ? 0 : 1;
