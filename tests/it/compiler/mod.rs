mod mistakes;
mod resolution;
