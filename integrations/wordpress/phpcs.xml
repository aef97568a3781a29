<?xml version="1.0"?>
<ruleset name="Anon-Pass">
  <file>anonpass</file>
  <arg name="extensions" value="php" />
  <rule ref="PSR12" />
  <rule ref="Generic.PHP.Syntax" />
</ruleset>
