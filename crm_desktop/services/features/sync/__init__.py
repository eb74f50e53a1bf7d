"""What a sync leaves behind. The protocol is in `crm_desktop.sync`."""
