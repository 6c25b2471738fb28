//! Uploading files to a workspace, and removing them.

use super::setup::{deployed, deploys_to_an_empty_plan};
use super::workspace::Workspace;
use crate::support::Scratch;

const SQL_NOTEBOOK: &str = "-- Databricks notebook source\n";

#[test]
fn a_name_that_a_url_must_escape_arrives_intact() {
    let workspace = Workspace::start();
    deployed(workspace.checkout().file("notes/ação 100% #1.txt", "a"));
    assert_eq!(workspace.file("files/notes/ação 100% #1.txt").unwrap(), "a");
}

#[test]
fn what_git_ignores_is_not_uploaded() {
    let workspace = Workspace::start();
    deployed(workspace.checkout().file(".gitignore", "*.log").file("a.log", ""));
    assert!(!workspace.has_file("files/a.log"));
}

#[test]
fn two_notebooks_cannot_take_the_same_place() {
    let workspace = Workspace::start();
    workspace.checkout().file("src/greet.sql", SQL_NOTEBOOK).bundle("deploy").expect(1).verify();
}

#[test]
fn a_link_to_a_file_outside_the_bundle_is_uploaded() {
    let workspace = Workspace::start();
    let bundle = workspace.checkout();
    bundle.shell("mv src/greet.py ../greet.py; ln -s ../../greet.py src/greet.py").expect(0);
    deploys_to_an_empty_plan(&bundle, "");
    assert!(workspace.has_file("files/src/greet"));
}

#[test]
fn a_file_that_was_edited_in_the_workspace_is_restored() {
    let workspace = Workspace::start();
    let bundle = deployed(workspace.checkout().file("config", "original"));
    workspace.write_file("files/config", "edited");
    deploys_to_an_empty_plan(&bundle, "");
    assert_eq!(workspace.file("files/config").unwrap(), "original");
}

#[test]
fn a_file_that_was_deleted_in_the_workspace_is_restored() {
    let workspace = Workspace::start();
    let bundle = deployed(workspace.checkout());
    workspace.remove_file("files/src/greet");
    bundle.bundle("plan --exit-code").expect(3).verify();
    deploys_to_an_empty_plan(&bundle, "");
    assert!(workspace.has_file("files/src/greet"));
}

#[test]
fn only_a_whole_deploy_removes_a_file() {
    let workspace = Workspace::start();
    let bundle = deployed(workspace.checkout().file("src/other.sql", SQL_NOTEBOOK));
    bundle.shell("mv src/other.sql src/moved.sql").expect(0);
    bundle.bundle("deploy --select child").expect(0);
    assert!(workspace.has_file("files/src/other"));
    deploys_to_an_empty_plan(&bundle, "");
    assert!(!workspace.has_file("files/src/other"));
}

#[test]
fn a_notebook_that_changes_its_language_keeps_its_place() {
    let workspace = Workspace::start();
    let bundle = deployed(workspace.checkout().file("src/other.sql", SQL_NOTEBOOK));
    bundle.shell("rm src/other.sql; cp src/greet.py src/other.py").expect(0);
    deploys_to_an_empty_plan(&bundle, "");
    assert!(workspace.has_file("files/src/other"));
}

fn another_target_on_a_deployed_root(workspace: &Workspace) -> Scratch {
    deployed(workspace.checkout());
    let other = workspace.checkout();
    other.replace("databricks.yml", "  test:", "  other:");
    other
}

#[test]
fn another_target_cannot_take_the_same_root() {
    let workspace = Workspace::start();
    another_target_on_a_deployed_root(&workspace).bundle("deploy --force").expect(1).verify();
}

#[test]
fn another_targets_resources_are_not_taken_for_ones_own() {
    let workspace = Workspace::start();
    let other = another_target_on_a_deployed_root(&workspace);
    for command in ["summary", "run any --remote", "deployment unbind any"] {
        other.bundle(command).expect(1).says("holds target `test`");
    }
}

#[test]
fn a_renamed_target_takes_its_root_over() {
    let workspace = Workspace::start();
    deploys_to_an_empty_plan(&another_target_on_a_deployed_root(&workspace), "--take-over");
}

#[test]
fn destroy_keeps_a_file_that_no_deploy_made() {
    let workspace = Workspace::start();
    let bundle = deployed(workspace.checkout());
    workspace.write_file("notes.txt", "mine");
    bundle.bundle("destroy --auto-approve").expect(0);
    assert!(workspace.has_file("notes.txt"));
    assert!(!workspace.has_file("files/src/greet"));
}
