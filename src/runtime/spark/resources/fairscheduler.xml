<allocations>
  <pool name="default"><schedulingMode>FAIR</schedulingMode></pool>
</allocations>
