"""The parts of an invented CRM, which `benchmarks.crm.build` puts together."""
