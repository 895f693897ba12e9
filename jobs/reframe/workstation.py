"""A ReFrame configuration for one host with mpirun. A centre uses its own in place of this."""

PARTITION = {"name": "local", "scheduler": "local", "launcher": "mpirun", "environs": ["builtin"]}

site_configuration = {
    "systems": [{"name": "workstation", "hostnames": [".*"], "partitions": [PARTITION]}],
}
