//! `kubectl get` tables of claims and Nodes, with any columns, aligned or not.

use plumbline_history::{Conditions, Kind, keys};
use serde_json::{Value, json};

use super::{Reader, pattern};
use crate::time;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Column {
    Name,
    InstanceType,
    CapacityType,
    Zone,
    Node,
    Ready,
    Age,
    Image,
    ProviderId,
    Pool,
    NodeCount,
    Created,
    Deleting,
    NodeStatus,
    Condition(&'static str),
    /// Of `--output-watch-events`.
    Change,
    Other,
}

/// What rows are read by when `--no-headers` or `grep` took the header away.
const CLAIM_HEADER: &str = "NAME TYPE CAPACITY ZONE NODE READY AGE IMAGEID ID NODEPOOL";
const NODE_HEADER: &str = "NAME STATUS ROLES AGE VERSION";

pub struct Header {
    /// Each with the offset at which its title begins.
    columns: Vec<(usize, Column)>,
    kind: Option<Kind>,
}

type Cells<'a> = Vec<(Column, &'a str)>;

impl Column {
    fn titled(title: &str) -> Self {
        match title.replace(['-', '_'], "").as_str() {
            "NAME" | "NODECLAIM" | "MACHINE" => Self::Name,
            "TYPE" | "INSTANCETYPE" => Self::InstanceType,
            "CAPACITY" | "CAPACITYTYPE" => Self::CapacityType,
            "ZONE" => Self::Zone,
            "NODE" | "NODENAME" => Self::Node,
            "NODES" => Self::NodeCount,
            "READY" => Self::Ready,
            "AGE" => Self::Age,
            "IMAGEID" => Self::Image,
            "ID" | "PROVIDERID" => Self::ProviderId,
            "NODEPOOL" | "PROVISIONER" => Self::Pool,
            "CREATED" | "CREATION" | "CREATIONTIMESTAMP" => Self::Created,
            "DELETED" | "DELETING" | "DELETION" | "DELETIONTIMESTAMP" => Self::Deleting,
            "STATUS" => Self::NodeStatus,
            "EVENT" => Self::Change,
            "LAUNCHED" => Self::Condition(Conditions::LAUNCHED),
            "REGISTERED" => Self::Condition(Conditions::REGISTERED),
            "INITIALIZED" => Self::Condition(Conditions::INITIALIZED),
            "DRIFTED" => Self::Condition(Conditions::DRIFTED),
            _ => Self::Other,
        }
    }

    fn admits(self, cell: &str) -> bool {
        let is_status = ["True", "False", "Unknown"].contains(&cell);
        let is_age = time::age(cell).is_some() || ["<invalid>", "<unknown>"].contains(&cell);
        match self {
            Self::Name => pattern!(r"^(?:[a-z.]+/)?[a-z0-9<*][^\s:,]*$").is_match(cell),
            _ if cell == "<none>" => true,
            Self::Ready | Self::Condition(_) => is_status,
            Self::Age => is_age,
            Self::NodeCount => cell.parse::<u32>().is_ok(),
            Self::Change => ["ADDED", "MODIFIED", "DELETED"].contains(&cell),
            Self::Other => true,
            _ if is_status || is_age => false,
            Self::CapacityType => ["spot", "on-demand", "reserved"].contains(&cell),
            Self::Zone => pattern!(r"(?:\d-?[a-z]|^[a-z]+\d*-\d|-[a-z])$|[<*]").is_match(cell),
            Self::Image => cell.starts_with("ami-") || cell.starts_with('/'),
            Self::ProviderId => cell.contains("://") || cell.contains(['<', '*']),
            Self::NodeStatus => pattern!("^(?:Ready|NotReady|Unknown)").is_match(cell),
            Self::Created | Self::Deleting => time::parse(cell).is_some(),
            Self::InstanceType | Self::Node | Self::Pool => true,
        }
    }
}

impl Header {
    /// `asked_for` is the kind in the command that printed the table.
    fn new(text: &str, asked_for: Option<Kind>) -> Self {
        let columns = words(text).map(|(at, title)| (at, Column::titled(title))).collect();
        let header = Self { columns, kind: None };
        Self { kind: header.kind_by_columns().or(asked_for), ..header }
    }

    fn has(&self, wanted: Column) -> bool {
        self.columns.iter().any(|(_, column)| *column == wanted)
    }

    /// Pods have READY and STATUS together, and NodePools have READY without TYPE or NODE.
    fn kind_by_columns(&self) -> Option<Kind> {
        let is_claim_column = |(_, column): &(usize, Column)| {
            matches!(
                column,
                Column::Node | Column::Condition(Conditions::LAUNCHED | Conditions::REGISTERED)
            )
        };
        match (self.has(Column::NodeStatus), self.has(Column::Ready)) {
            (true, false) if !self.has(Column::Node) => Some(Kind::Node),
            (false, true) if self.columns.iter().any(is_claim_column) => Some(Kind::Claim),
            (false, true) if self.has(Column::NodeCount) => Some(Kind::Pool),
            _ => None,
        }
    }

    /// Empty cells are found by position where the row is aligned, and by their look elsewhere.
    fn cells<'a>(&self, row: &'a str) -> Option<Cells<'a>> {
        let aligned = words(row).map(|(at, cell)| {
            let column = self.columns.iter().find(|(start, _)| *start == at)?.1;
            column.admits(cell).then_some((column, cell))
        });
        let cells = aligned.collect::<Option<Cells>>().unwrap_or_else(|| {
            let mut columns = self.columns.iter().map(|(_, column)| *column);
            let place = |cell| Some((columns.find(|column| column.admits(cell))?, cell));
            row.split_whitespace().map_while(place).collect()
        });
        let has = |wanted| cells.iter().any(|(column, _)| *column == wanted);
        let lacks = |wanted| self.has(wanted) && !has(wanted);
        let has_them_all = row.split_whitespace().count() == self.columns.len()
            && cells.len() == self.columns.len();
        let is_row =
            has(Column::Name) && !lacks(Column::NodeStatus) && (has(Column::Age) || has_them_all);
        is_row.then_some(cells)
    }
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pattern!(r"\S+").find_iter(text).map(|word| (word.start(), word.as_str()))
}

pub fn is_header(text: &str) -> bool {
    const TITLE: &str = "[A-Z(%][A-Z0-9_/()%↑↓-]*";
    pattern!(r"^\s*(?:", TITLE, r"\s+)*(?:NAME|NODECLAIM|MACHINE)[↑↓]?(?:\s+", TITLE, r")+\s*$")
        .is_match(text)
}

impl Reader<'_, '_> {
    pub(super) fn table_header(&mut self, text: &str) -> bool {
        if !is_header(text) {
            return false;
        }
        let asked_for = self.subject.kind.filter(|_| self.table.is_none());
        let header = Header::new(&text.replace(['↑', '↓'], " "), asked_for);
        let is_known =
            matches!(header.kind, Some(Kind::Claim | Kind::Node | Kind::NodeClass | Kind::Pool));
        self.table = Some(header);
        is_known
    }

    pub(super) fn table_row(&mut self, text: &str) -> bool {
        let assumed = assumed_header(text);
        let headers = self.table.iter().chain(&assumed);
        let row = headers.filter_map(|header| Some((header, header.cells(text)?))).find_map(
            |(header, cells)| match header.kind? {
                Kind::Claim => Some((Kind::Claim, claim(header, &cells), cells)),
                Kind::Node => Some((Kind::Node, node(&cells), cells)),
                kind @ (Kind::NodeClass | Kind::Pool) => Some((kind, readiness(&cells), cells)),
                _ => None,
            },
        );
        let Some((kind, mut manifest, cells)) = row else { return false };
        manifest["metadata"] = metadata(&cells);
        if matches!(kind, Kind::NodeClass | Kind::Pool) {
            return self.parsed.dump.add_manifest(kind, &manifest, true, false);
        }
        let age = cell(&cells, Column::Age).and_then(time::age);
        let gone = cell(&cells, Column::Change) == Some("DELETED");
        self.parsed.dump.add_row(kind, &manifest, age, gone)
    }
}

fn assumed_header(row: &str) -> Option<Header> {
    const AGE: &str = r"\s+(?:\d+[smhdy])+";
    let claim =
        pattern!(r"^\s*\S+-\w{5}\s+[a-z][\w-]*\.\w+\s.*\s(?:True|False|Unknown)", AGE, r"(?:\s|$)");
    let node = pattern!(r"^\s*\S+\s+(?:Not)?Ready\S*\s+\S+", AGE, r"\s+v1\.\d+");
    let titles = [(claim, CLAIM_HEADER), (node, NODE_HEADER)];
    titles
        .into_iter()
        .find(|(look, _)| look.is_match(row))
        .map(|(_, titles)| Header::new(titles, None))
}

fn cell<'a>(cells: &Cells<'a>, wanted: Column) -> Option<&'a str> {
    cells.iter().find(|(column, cell)| *column == wanted && *cell != "<none>").map(|found| found.1)
}

fn metadata(cells: &Cells<'_>) -> Value {
    let labels = [
        (keys::INSTANCE_TYPE, Column::InstanceType),
        (keys::CAPACITY_TYPE, Column::CapacityType),
        (keys::ZONE, Column::Zone),
        (keys::NODE_POOL, Column::Pool),
    ];
    let labels = labels.into_iter().filter_map(|(key, column)| Some((key, cell(cells, column)?)));
    json!({
        "name": cell(cells, Column::Name).and_then(|name| name.rsplit('/').next()),
        "creationTimestamp": cell(cells, Column::Created),
        "deletionTimestamp": cell(cells, Column::Deleting),
        "labels": labels.collect::<Value>(),
    })
}

/// The conditions that follow from the cells, and no others.
fn claim(header: &Header, cells: &Cells<'_>) -> Value {
    let (node, ready) = (cell(cells, Column::Node), cell(cells, Column::Ready));
    let instance = cell(cells, Column::InstanceType).or(cell(cells, Column::ProviderId));
    let shown = |is_true: bool, by: &[Column]| match is_true || ready == Some("True") {
        true => Some("True"),
        false => by.iter().any(|column| header.has(*column)).then_some("Unknown"),
    };
    // A claim that has a Node is also `Unknown` while it is deleted, which a table does not show.
    let initialized =
        ready.filter(|ready| *ready != "Unknown" || header.has(Column::Node) && node.is_none());
    let implied = [
        (
            Conditions::LAUNCHED,
            shown(instance.or(node).is_some(), &[Column::InstanceType, Column::ProviderId]),
        ),
        (Conditions::REGISTERED, shown(node.is_some(), &[Column::Node])),
        (Conditions::INITIALIZED, initialized),
        (Conditions::READY, ready),
    ];
    let stated = cells.iter().filter_map(|&(column, status)| match column {
        Column::Condition(kind) if status != "<none>" => Some((kind, Some(status))),
        _ => None,
    });
    let conditions = implied.into_iter().chain(stated);
    let conditions =
        conditions.filter_map(|(kind, status)| Some(json!({ "type": kind, "status": status? })));
    json!({ "status": {
        "nodeName": node,
        "providerID": cell(cells, Column::ProviderId),
        "imageID": cell(cells, Column::Image),
        "conditions": conditions.collect::<Value>(),
    }})
}

fn readiness(cells: &Cells<'_>) -> Value {
    let ready = cell(cells, Column::Ready).map(|it| json!([{ "type": "Ready", "status": it }]));
    json!({ "status": { "conditions": ready } })
}

fn node(cells: &Cells<'_>) -> Value {
    let status = cell(cells, Column::NodeStatus);
    let ready = status.map(
        |status| json!([{ "type": Conditions::READY, "status": status.starts_with("Ready") }]),
    );
    json!({
        "spec": {
            "providerID": cell(cells, Column::ProviderId),
            "unschedulable": status.is_some_and(|status| status.contains("SchedulingDisabled")),
        },
        "status": { "conditions": ready },
    })
}
