<?xml version="1.0" encoding="UTF-8"?>
<Package xmlns="http://soap.sforce.com/2006/04/metadata">
    <types>
        <members>Subset_Live_Trigger</members>
        <name>ApexTrigger</name>
    </types>
    <types>
        <members>Account.Subset_Live_Duplicates</members>
        <name>DuplicateRule</name>
    </types>
    <types>
        <members>Subset_Live_Flow</members>
        <name>Flow</name>
    </types>
    <types>
        <members>Account.Subset_Live_Validation</members>
        <name>ValidationRule</name>
    </types>
    <types>
        <members>Account.Subset_Live_Mark</members>
        <name>WorkflowFieldUpdate</name>
    </types>
    <types>
        <members>Account.Subset_Live_Workflow</members>
        <name>WorkflowRule</name>
    </types>
    <version>62.0</version>
</Package>
