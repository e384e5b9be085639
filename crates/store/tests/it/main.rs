mod alerts;
mod attention;
mod catalog;
mod journal;
mod opening;
mod state;
mod turns;
